# Source: [SB3] the defaults of Stable-Baselines3's PPO with its MlpPolicy. The other settings are the suite's.
description: PPO on the simulator's true state
label: PPO (state)
color: "#000000"
learners: [ppo]

settings:
  revision: 1
  env.observation: state
  ppo.hidden: [64, 64]  # SB3
