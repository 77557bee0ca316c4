# Source: [code] the MFSC authors' release.
description: The paper's MFSC with only the dynamics ensemble left untrained
label: MFSC (frozen dynamics)
color: "#999933"
base: mfsc
learners: [ppo]

settings:
  mfsc.train_dynamics: false  # code
