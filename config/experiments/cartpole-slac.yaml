# SLAC's own laptop settings learn little on cartpole. "World models" in docs/results.md explains these.
description: SLAC on cartpole, with longer sequences and a blurred image
standalone: true
algorithms: [slac]
tasks: [dmc/cartpole-swingup]
seeds: [11]
scales:
  laptop:
    settings:
      steps: 750_000
      env: {size: 16, blur: 1}
      pixels.divisor: 16
      encoder: {channels: [128, 128, 64], kernels: [16, 1, 1], strides: [1, 1, 1]}
      slac:
        sequence: 8
        model_batch: 24
        decoder_variance: 0.1
        latent1: 8
outputs: [returns]
