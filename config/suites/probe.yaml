description: Tiny pixel tasks with known optimal returns and values
names: [climb, countdown, forever, reach]

settings:
  steps: 12_000
  env: {revision: 1, parallel: 8, episode_steps: 8, size: 16}
  evaluation: {every: 4000, episodes: 10, final_episodes: 50}
  pixels: {crop: null, center: 24, divisor: 128}
  encoder: {channels: [16, 16], kernels: [4, 3], strides: [2, 2], last_relu: true, dim: 32, init: orthogonal}
  ppo:
    rollout: 32
    minibatch: 64
    epochs: 4
    discount: 0.8
    gae_lambda: 0.8
    lr: 1e-3
    head_lr: 5e-3
    reward_center: true
    decay_fraction: 0.5
  sac:
    random_steps: 256
    batch: 32
    discount: 0.8
    hidden: 64
    lr: 2e-3
    temperature: 0.02
    temperature_lr: 1e-3
    target_period: 1
    critic_tau: 0.05
  mfsc: {depth: 1, hidden: 64, ensemble: 2, dynamics_hidden: 64, patch: 4}
  vcd: {dynamics_hidden: 64, projector_hidden: 64}

scales:
  smoke:
    settings:
      steps: 512
      evaluation: {every: 256, episodes: 2, final_episodes: 4}
