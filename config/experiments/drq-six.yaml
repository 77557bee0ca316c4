# On the tasks for which vcd-six has the same settings, these are its runs of DrQ.
description: How much do the default settings learn on six dm_control tasks?
standalone: true
algorithms: [drq]
tasks: [
  dmc/ball_in_cup-catch, dmc/cartpole-swingup, dmc/cheetah-run, dmc/finger-spin, dmc/reacher-easy, dmc/walker-walk
]
seeds: [50, 51, 52, 53]
scales:
  smoke: {tasks: [dmc/cartpole-swingup]}
outputs: [returns]
