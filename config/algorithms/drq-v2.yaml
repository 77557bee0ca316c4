# Source: [DrQ-v2] the release of Mastering Visual Continuous Control: Improved Data-Augmented Reinforcement Learning.
description: DDPG on randomly shifted images, with n-step returns and a schedule of exploration noise
label: DrQ-v2
color: "#44AA99"
learners: [drq_v2]

settings:
  revision: 1
  encoder.output: flat  # DrQ-v2: the actor and the critic each have their own linear layer

suites:
  dmc:
    settings:
      env.action_repeat: 2  # DrQ-v2
      pixels: {shift: 4, center: 127.5, divisor: 255}  # DrQ-v2
      encoder.init: orthogonal  # DrQ-v2
      drq_v2:
        capacity: 1_000_000  # DrQ-v2
        random_steps: 2000  # DrQ-v2
        update_period: 2  # DrQ-v2
        batch: 256  # DrQ-v2
        n_step: 3  # DrQ-v2
        discount: 0.99  # DrQ-v2
        lr: 1e-4  # DrQ-v2
        trunk: 50  # DrQ-v2
        hidden: 1024  # DrQ-v2
        critic_tau: 0.01  # DrQ-v2
        noise_start: 1  # DrQ-v2
        noise_end: 0.1  # DrQ-v2
        noise_steps: 500_000  # DrQ-v2: its medium tasks
        noise_clip: 0.3  # DrQ-v2
    tasks:
      ball_in_cup-catch: &easy {drq_v2.noise_steps: 100_000}  # DrQ-v2
      cartpole-balance: *easy  # DrQ-v2
      cartpole-balance_sparse: *easy  # DrQ-v2
      cartpole-swingup: {<<: *easy, env.action_repeat: 2}  # DrQ-v2
      finger-spin: *easy  # DrQ-v2
      hopper-stand: *easy  # DrQ-v2
      pendulum-swingup: *easy  # DrQ-v2
      walker-run: &walker {drq_v2.n_step: 1, drq_v2.batch: 512}  # DrQ-v2
      walker-stand: {<<: [*easy, *walker]}  # DrQ-v2
      walker-walk: {<<: [*easy, *walker]}  # DrQ-v2
      humanoid-run: &humanoid {drq_v2.noise_steps: 2_000_000, drq_v2.lr: 8e-5, drq_v2.trunk: 100}  # DrQ-v2
      humanoid-stand: *humanoid  # DrQ-v2
      humanoid-walk: *humanoid  # DrQ-v2
      quadruped-run: {drq_v2.capacity: 100_000}  # DrQ-v2
    scales:
      laptop:  # the action repeats and the discount of the other laptop agents
        settings:
          env.action_repeat: 4
          pixels.shift: 2
          drq_v2:
            random_steps: 500
            update_period: 1
            batch: 128  # as many images as `drq` encodes, with its two augmentations of 64
            n_step: 3
            discount: 0.97
            reward_scale: 0.125
            lr: 1e-3
            actor_lr: 3e-4
            saturation_weight: 0.01  # see docs/fidelity.md
            hidden: 256
            noise_steps: 12_000
        tasks:
          ball_in_cup-catch: {drq_v2.update_period: 2}
          cartpole-swingup: {env.action_repeat: 8}
          finger-spin: {env.action_repeat: 2}
          reacher-easy: {drq_v2.update_period: 4}
      smoke:
        settings: {drq_v2: {random_steps: 40, batch: 16}}
  probe:
    settings:
      steps: 2400
      pixels.shift: 1
  gym:
    settings:
      pixels.shift: 2  # ours
    scales:
      paper:
        settings: {pixels.shift: 4}  # ours
