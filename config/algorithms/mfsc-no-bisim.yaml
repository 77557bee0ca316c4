# Source: [paper] Learning Fused State Representations for Control from Multi-View Observations.
description: MFSC without the bisimulation loss
label: MFSC w/o bis
color: "#117733"
base: mfsc
learners: [ppo]

settings:
  mfsc.fusion_weight: 0  # paper, 6.5
  mfsc.dynamics_weight: 0  # ours: the dynamics serve only that loss
