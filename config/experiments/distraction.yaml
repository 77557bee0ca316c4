# A moving background, at strengths that cost the baselines much of their score and leave them above a blind agent.
# Each strength was chosen from one trial of its baseline at another strength, on seed 100.
description: The baselines with and without a moving background, on cartpole-swingup and window-open
standalone: true
algorithms:
  - {name: drq, suites: [dmc]}
  - {name: drq, label: DrQ (distracted), suites: [dmc], settings: {env.distraction.background: 0.2}}
  - {name: ppo, suites: [metaworld]}
  - {name: ppo, label: PPO (distracted), suites: [metaworld], settings: {env.distraction.background: 0.5}}
  - {name: rad, suites: [metaworld]}
  - {name: vcd, label: Blind, suites: [dmc], settings: {blind: true}}
  - {name: mfsc, label: Blind, suites: [metaworld], settings: {blind: true}}
tasks: [dmc/cartpole-swingup, metaworld/window-open]
seeds: [10, 11, 12]
scales:
  smoke: {seeds: [0]}
floor: Blind
outputs: [returns, generalization]
layout:
  outputs:  # only these arms' runs are played under every distraction
    generalization: &played {arms: [DrQ (distracted), PPO (distracted), RAD], metric: return}
    generalization-kept: *played

claims:
  - {text: The background costs DrQ score, test: lower, arm: DrQ (distracted), against: DrQ, benchmark: dmc,
     metric: return}
  - {text: DrQ still beats the blind agent, test: higher, arm: DrQ (distracted), against: Blind, benchmark: dmc,
     metric: return}
  - {text: The background costs PPO score, test: lower, arm: PPO (distracted), against: PPO, benchmark: metaworld,
     metric: return}
  - {text: PPO still beats the blind agent, test: higher, arm: PPO (distracted), against: Blind, benchmark: metaworld,
     metric: return}
