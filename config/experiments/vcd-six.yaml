# The claims, margins and seeds were fixed before the first run. The margin is the paper's lead of VCD's mean over
# DrQ's after 100,000 steps. No arm is tuned for this study.
description: Does VCD learn its paper's six dm_control tasks better than DrQ, and does its consistency loss help?
standalone: true
algorithms:
  - vcd
  - {name: vcd, label: VCD (λ = 0), settings: {vcd.consistency_weight: 0}}
  - {name: drq, settings: {sac.encoder_tau: 0.01}}  # its paper's rate, on every task
tasks: [
  dmc/ball_in_cup-catch, dmc/cartpole-swingup, dmc/cheetah-run, dmc/finger-spin, dmc/reacher-easy, dmc/walker-walk
]
seeds: [50, 51, 52, 53]
scales:
  laptop:
    suites:  # the study's own settings, with which these tasks learn less than with the suite's
      dmc/ball_in_cup-catch: {steps: 240_000, evaluation.every: 40_000, env.action_repeat: 4}
      dmc/finger-spin:
        sac: {capacity: 100_000, random_steps: 500, discount: 0.97, n_step: 3, reward_scale: 0.125, critic_tau: 0.01,
              target_entropy: -1}
      dmc/walker-walk: {steps: 80_000, evaluation.every: 20_000, env.action_repeat: 2}
  smoke: {tasks: [dmc/cartpole-swingup]}
outputs: [returns, intervals, task-scores]

claims:
  - {name: consistency, text: VCD ends with a higher return than without its consistency loss, test: higher, arm: VCD,
     against: VCD (λ = 0), metric: return, margin: 60}
  - {name: consistency-sooner, text: VCD earns more over the whole of training than without its consistency loss,
     test: higher, arm: VCD, against: VCD (λ = 0), metric: return, of: area, margin: 60}
  - {name: vcd-over-drq, text: VCD ends with a higher return than DrQ, test: higher, arm: VCD, against: DrQ,
     metric: return, margin: 60}
  - {name: vcd-sooner, text: VCD earns more than DrQ over the whole of training, test: higher, arm: VCD, against: DrQ,
     metric: return, of: area, margin: 60}
