# The tasks were chosen with PPO and its blind control, on seed 301, and the budget to fit four core-hours.
# The claims, margins, rates and seeds were fixed before the first run.
description: Does MFSC learn six Meta-World tasks faster than PPO, and do its losses help? Tuned equally
standalone: true
algorithms:
  - mfsc
  - mfsc-no-losses
  - ppo
  - {name: ppo, settings: {blind: true, ppo.head_lr: 5e-3}}
tasks: [
  metaworld/window-open, metaworld/window-close, metaworld/faucet-open, metaworld/faucet-close,
  metaworld/handle-press, metaworld/reach
]
floor: PPO (blind)
tune:
  trials: 3
  seeds: [110]
  of: area
  metric: return
  space: {ppo.head_lr: [1.25e-3, 5e-3, 2e-2]}
seeds: [40, 41, 42, 43]
scales:
  laptop: {settings: {steps: 48_000, evaluation.every: 12_000, ppo.decay_fraction: 0.5}}
  smoke: {tasks: [metaworld/window-open]}
outputs: [curves, returns, intervals, tuning-budget]

claims:
  - {name: mfsc-over-ppo, text: MFSC ends with a higher return than PPO, test: higher, arm: MFSC, against: PPO,
     metric: return, margin: 150}
  - {name: mfsc-sooner, text: MFSC earns more than PPO over the whole of training, test: higher, arm: MFSC,
     against: PPO, metric: return, of: area, margin: 100}
  - {name: mfsc-succeeds, text: MFSC ends with a higher success rate than PPO, test: higher, arm: MFSC, against: PPO,
     margin: 0.1}
  - {name: losses, text: MFSC ends with a higher return than its encoder without its losses, test: higher, arm: MFSC,
     against: MFSC w/o losses, metric: return, margin: 150}
  - {name: seeing, text: PPO beats the blind control on each task, test: higher, arm: PPO, against: PPO (blind),
     metric: return, each_task: true}
