# Source: [SAC-AE] the pixel baseline in that method's release. The learner's settings are the suite's.
description: SAC from pixels, with neither augmentation nor an auxiliary loss
label: SAC
color: "#777777"
learners: [sac]

settings:
  revision: 1
  encoder.output: layer-norm-tanh  # SAC-AE

suites:
  probe:
    settings:
      steps: 2400
