# Source: [paper] Learning Fused State Representations for Control from Multi-View Observations.
description: MFSC with a learned token for a missing view, tested with one view missing
label: MFSC (missing view)
color: "#332288"
base: mfsc
learners: [ppo]

settings:
  mfsc.missing_token: true  # paper, 6.4
  env.drop_view: 0.5  # ours: the paper gives no rate
  evaluation.drop_view: 1  # paper, 6.4; drawn anew for each frame, which is our reading
