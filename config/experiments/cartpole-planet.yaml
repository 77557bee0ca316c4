# PlaNet's own laptop settings learn little on cartpole. "World models" in docs/results.md explains these.
description: PlaNet on cartpole, with longer sequences and a blurred image
standalone: true
algorithms: [planet]
tasks: [dmc/cartpole-swingup]
seeds: [11]
scales:
  laptop:
    settings:
      steps: 400_000
      env: {size: 16, blur: 1}
      pixels.divisor: 16
      encoder: {channels: [128, 128, 64], kernels: [16, 1, 1], strides: [1, 1, 1]}
      planet:
        sequence: 40
        batch: 8
        updates: 14
        decoder_variance: 0.2
        stochastic: 8
        reward_weight: 500
        lr: 2e-3
        horizon: 16
        iterations: 6
        candidates: 96
        plan_with_means: true
outputs: [returns]
