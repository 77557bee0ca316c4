description: Each paper's method beside its plain learner, on one task each
algorithms:
  - {name: mfsc, tasks: [metaworld/drawer-close]}
  - {name: ppo, tasks: [metaworld/drawer-close]}
  - {name: vcd, tasks: [dmc/cartpole-swingup]}
  - {name: sac, tasks: [dmc/cartpole-swingup]}
seeds: [0, 1]
scales:
  laptop:
    suites: {dmc: {steps: 125_000}}
outputs: [curves, intervals, representations]
