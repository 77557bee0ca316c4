# Sources: [ours] no paper covers these tasks. The settings are a start for small images on a CPU.
description: Any Gymnasium environment that renders RGB arrays, by its id or from a file of your own
names: []
open: true

settings:
  steps: 20_000  # ours
  env: {revision: 1, size: 42, frame_stack: 2}  # ours
  evaluation: {every: 4000, episodes: 5}  # ours
  pixels.crop: null  # ours
  encoder: {channels: [16, 32, 32], kernels: [4, 3, 3], strides: [2, 2, 2], dim: 64, init: orthogonal}  # ours
  ppo: &ppo {rollout: 200, minibatch: 50, lr: 5e-4, reward_scale: return}  # ours
  ppo_discrete: *ppo  # ours
  sac: {random_steps: 500, batch: 64, hidden: 256}  # ours
  rainbow: {random_steps: 500, n_step: 3, lr: 5e-4}  # ours
  dreamer: &world {prefill: 1000, update_every: 100, updates: 10, batch: 16, sequence: 16, hidden: 128}  # ours
  planet: {<<: *world, iterations: 3, candidates: 128, elites: 12}  # ours
  slac: {random_steps: 500, pretraining: 1000, model_batch: 8, batch: 32, hidden: 128, lr: 3e-4}  # ours
  mfsc.patch: 6  # ours
  lookcloser.head_layers: 0  # ours

scales:
  smoke:
    settings:
      steps: 60
      env.episode_steps: 20
      evaluation: {every: 30, episodes: 1, final_episodes: 2}
      ppo: &short_ppo {rollout: 20, minibatch: 10, epochs: 1}
      ppo_discrete: *short_ppo
      sac: {random_steps: 40, batch: 8}
      rainbow: {random_steps: 40, batch: 8}
      dreamer: &short {prefill: 40, update_every: 10, updates: 1, batch: 4}
      planet: *short
      slac: {random_steps: 40, pretraining: 4, batch: 8}
