# Sources: [paper] Accelerating Representation Learning with View-Consistent Dynamics in Data-Efficient
# Reinforcement Learning (VCD); [CURL] the agent that it builds on, as its authors released it;
# [PlaNet] the benchmark's action repeats; [ours] none of them gives a value.
description: The DeepMind Control Suite, from pixels
learner: sac
score: {metric: return, divisor: 1000, return_range: [0, 1000]}

settings:
  steps: 500_000  # paper, 4.1: one run gives the 100k and the 500k score
  env:
    revision: 1
    episode_steps: 1000  # the suite's own
    action_repeat: 4  # PlaNet, except as below
    frame_stack: 3  # CURL
    size: 84  # CURL: what the encoder sees
    rendering: stock  # CURL
  evaluation:
    every: 10_000  # ours
    episodes: 10  # CURL
    final_episodes: 10  # CURL
  encoder:
    channels: [32, 32, 32, 32]  # CURL
    kernels: [3, 3, 3, 3]  # CURL
    strides: [2, 1, 1, 1]  # CURL
    dim: 50  # CURL
    init: delta-orthogonal  # CURL
  sac:
    capacity: 100_000  # CURL
    random_steps: 1000  # CURL
    batch: 512  # CURL
    discount: 0.99  # CURL
    hidden: 1024  # CURL
    lr: 1e-3  # CURL
    temperature: 0.1  # CURL
    temperature_lr: 1e-4  # CURL
    temperature_beta1: 0.5  # CURL
    log_std_min: -10  # CURL
    log_std_max: 2  # CURL
    actor_period: 2  # CURL
    target_period: 2  # CURL
    critic_tau: 0.01  # CURL
    encoder_tau: 0.05  # paper, 4.2

tasks:
  cartpole-swingup: {env.action_repeat: 8}  # PlaNet
  cheetah-run: {sac.lr: 2e-4}  # CURL
  finger-spin: {env.action_repeat: 2}  # PlaNet
  walker-walk: {env.action_repeat: 2}  # PlaNet
  # Revision 2 sees the quadruped through camera 2. In revision 1, camera 0 shows it from 17 metres away.
  quadruped-fetch: {env.revision: 2}  # ours
  quadruped-run: {env.revision: 2}  # ours
  quadruped-walk: {env.revision: 2}  # ours

scales:
  laptop:
    settings:
      steps: 80_000
      # The bodies are orange on blue, so the red channel alone shows them.
      env: {size: 42, color: red, rendering: fast}
      evaluation: {every: 20_000, episodes: 3}
      pixels: {crop: null, differences: true, center: 64, divisor: 32}
      encoder: {channels: [16, 32, 32], kernels: [4, 3, 3], strides: [2, 2, 2], init: orthogonal}
      sac:
        random_steps: 500
        batch: 64
        discount: 0.97
        n_step: 3
        reward_scale: 0.125
        hidden: 256
        lr: 1e-3
        temperature_lr: 1e-3
        log_std_min: -5
    tasks:
      cartpole-swingup: {steps: 150_000, evaluation.every: 25_000}
      # With the suite's temperature and target rate, the cheetah hardly moves in its first 30,000 steps.
      cheetah-run: {steps: 120_000, sac: {temperature: 0.01, critic_tau: 0.05}}
      # With the suite's long replay and 3-step returns, many runs settle for a slow spin.
      finger-spin:
        steps: 100_000
        sac:
          capacity: 6000
          random_steps: 1500
          discount: 0.95
          n_step: 2
          reward_scale: 0.5
          critic_tau: 0.05
          target_entropy: -0.5
      walker-walk: {steps: 200_000, evaluation.every: 40_000, env.action_repeat: 4}
      # Sparse rewards need many episodes, and a step of the simulator costs far less than an update.
      # Random actions swing the ball into the cup more often if each lasts longer.
      ball_in_cup-catch: {steps: 640_000, evaluation.every: 80_000, env.action_repeat: 8, sac.update_period: 2}
      reacher-easy: {steps: 720_000, evaluation.every: 120_000, sac.update_period: 4}
  smoke:
    settings:
      steps: 480
      env.episode_steps: 160
      evaluation: {every: 240, episodes: 1, final_episodes: 2}
      sac: {random_steps: 40, batch: 16}

names: [
  acrobot-swingup, acrobot-swingup_sparse, ball_in_cup-catch, cartpole-balance, cartpole-balance_sparse,
  cartpole-swingup, cartpole-swingup_sparse, cartpole-three_poles, cartpole-two_poles, cheetah-run, finger-spin,
  finger-turn_easy, finger-turn_hard, fish-swim, fish-upright, hopper-hop, hopper-stand, humanoid-run,
  humanoid-run_pure_state, humanoid-stand, humanoid-walk, humanoid_CMU-run, humanoid_CMU-stand, humanoid_CMU-walk,
  manipulator-bring_ball, manipulator-bring_peg, manipulator-insert_ball, manipulator-insert_peg, pendulum-swingup,
  point_mass-easy, point_mass-hard, quadruped-fetch, quadruped-run, quadruped-walk, reacher-easy, reacher-hard,
  stacker-stack_2, stacker-stack_4, swimmer-swimmer15, swimmer-swimmer6, walker-run, walker-stand, walker-walk
]
