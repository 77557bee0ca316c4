# Source: [SAC-AE] the release of Improving Sample Efficiency in Model-Free Reinforcement Learning from Images.
description: SAC with a regularised autoencoder
label: SAC-AE
color: "#999933"
base: sac
learners: [sac]

settings:
  representation: autoencoder
  autoencoder: {latent_weight: 1e-6, weight_decay: 1e-7}  # SAC-AE
  sac.auxiliary_rate: 1  # SAC-AE: Adams of its own, at the same rate

suites:
  dmc:
    settings:
      sac: {batch: 128, capacity: 1_000_000, first_updates: 999}  # SAC-AE: 1000 updates after the random steps
    tasks:
      cheetah-run: {sac.lr: 1e-3}  # SAC-AE
    scales:
      laptop:
        settings: {sac.first_updates: 499}
      smoke:
        settings: {sac.first_updates: 2}
