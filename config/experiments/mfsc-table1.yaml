# Learning Fused State Representations for Control from Multi-View Observations, Table 1.
description: MFSC's hyperparameters
algorithms: [mfsc]
tasks: [metaworld/window-open, pybullet/ant-no-color]
seeds: [0]
outputs: [hyperparameters]
