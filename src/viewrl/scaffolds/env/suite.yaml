# The tasks `example-plugin/NAME`. The keys are those of viewrl's config/suites.
description: Move a dot to the middle of the image
base: gym  # whose settings give every learner a start on small images
learner: sac
score: {metric: return, divisor: 8}
names: [homing]

settings:
  steps: 1600
  env:
    views: [camera]  # the keys of the observation that the agent sees; `proprioception` names its vectors
    size: 16
    frame_stack: 1
    parallel: 4
    episode_steps: 8
  evaluation: {every: 400, episodes: 10, final_episodes: 20}
  pixels: {crop: null, divisor: 128}
  encoder: {channels: [16, 16], kernels: [4, 3], strides: [2, 2], dim: 32, init: orthogonal}
  sac: {random_steps: 200, batch: 32, discount: 0.5, hidden: 64, lr: 2e-3, temperature: 0.02, critic_tau: 0.05}

scales:
  smoke:
    settings:
      steps: 256
      env.episode_steps: 8
      evaluation: {every: 128, episodes: 2, final_episodes: 4}
      sac.random_steps: 64
