# Sources: [UNREAL] Reinforcement Learning with Unsupervised Auxiliary Tasks, as miyosuda/unreal implements it, since
# its authors released no code; [ours] the usual settings of PPO on Atari. Both suit far longer budgets.
description: PPO for discrete actions, with pixel control and reward prediction
label: UNREAL
color: "#56B4E9"
learners: [ppo_discrete]

settings:
  revision: 1
  representation: unreal
  encoder.output: relu  # UNREAL
  unreal: {control_discount: 0.9, steps: 20, reward_weight: 1}  # UNREAL

suites:
  atari:
    settings:
      env.parallel: 8  # ours
      evaluation.every: 16_000  # ours: whole steps of all environments
      encoder: {channels: [16, 32], kernels: [8, 4], strides: [4, 2], dim: 256}  # UNREAL
      unreal: {cells: 20, control_weight: 0.001}  # UNREAL: the middle of its range on Atari
      ppo_discrete:
        rollout: 128  # ours
        minibatch: 256  # ours
        epochs: 3  # ours
        clip: 0.1  # ours
        value_weight: 1  # ours
        entropy_weight: 0.01  # ours
        lr: 2.5e-4  # ours
        decay_fraction: 1  # ours
    scales:
      laptop:
        settings: {unreal: {cells: 10, steps: 5}, ppo_discrete: {rollout: 32, minibatch: 64, lr: 1e-3, discount: 0.97}}
      smoke:
        settings: {env.parallel: 2, ppo_discrete: {rollout: 10, minibatch: 10, epochs: 1}}
  probe:
    settings:
      steps: 6400
      unreal: {cells: 4, steps: 2, hidden: 32}
      ppo_discrete: {rollout: 32, minibatch: 64, epochs: 4, discount: 0.8, gae_lambda: 0.8, lr: 1e-3, head_lr: 5e-3}
    tasks:
      intercept: {steps: 6400}
