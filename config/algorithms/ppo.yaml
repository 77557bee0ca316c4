# Source: [code] the plain baseline of Keypoint3D, whose set-up the MFSC paper adopts.
description: PPO on a plain CNN that sees all views stacked
label: PPO
color: "#777777"
learners: [ppo]

settings:
  revision: 1
  encoder:
    channels: [16, 32, 32]  # code
    kernels: [4, 3, 4]  # code
    strides: [2, 2, 2]  # code
    last_relu: false  # code
    dim: 512  # code
    output: relu  # code
    init: orthogonal  # code
