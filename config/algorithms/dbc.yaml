# Source: [DBC] the release of Learning Invariant Representations for Reinforcement Learning without Reconstruction.
description: SAC with a bisimulation loss on a learned dynamics model, and no augmentation
label: DBC
color: "#AA4499"
learners: [sac]

settings:
  revision: 1
  representation: dbc
  encoder.output: layer-norm  # DBC
  dbc: {bisimulation_weight: 0.5, hidden: 512}  # DBC
  sac.auxiliary_rate: 1  # DBC: a step of its own after the critic's

suites:
  dmc:
    settings:
      sac: {batch: 128, capacity: 1_000_000}  # DBC
    tasks:
      cheetah-run: {sac.lr: 1e-3}  # DBC
    scales:
      laptop:
        settings: {dbc: {hidden: 256, reward_scale: 0.125}}
        tasks:
          cartpole-swingup: {steps: 600_000, evaluation.every: 100_000, sac.update_period: 4}
          finger-spin: {dbc.reward_scale: 0.5}  # as the critic's
  probe:
    settings: {steps: 2400, dbc.hidden: 64}
