# Source: [paper] Learning Fused State Representations for Control from Multi-View Observations.
description: MFSC without masked latent reconstruction
label: MFSC w/o res
color: "#56B4E9"
base: mfsc
learners: [ppo]

settings:
  mfsc.reconstruction_weight: 0  # paper, 6.5
