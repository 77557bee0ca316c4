# Dreamer's own laptop settings learn little on cartpole. "World models" in docs/results.md explains these.
description: Dreamer on cartpole, with longer sequences and a blurred image
standalone: true
algorithms: [dreamer]
tasks: [dmc/cartpole-swingup]
seeds: [11]
scales:
  laptop:
    settings:
      steps: 500_000
      env: {size: 16, blur: 1}
      pixels.divisor: 16
      encoder: {channels: [128, 128, 64], kernels: [16, 1, 1], strides: [1, 1, 1]}
      dreamer:
        sequence: 40
        batch: 8
        updates: 12
        decoder_variance: 0.2
        stochastic: 8
        reward_weight: 500
        lr: 2e-3
        activation: relu
        starts: 40
outputs: [returns]
