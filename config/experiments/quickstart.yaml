description: Each paper's method beside its plain learner, on one task each
algorithms:
  - {name: mfsc, tasks: [metaworld/drawer-close]}
  - {name: ppo, tasks: [metaworld/drawer-close]}
  - {name: vcd, tasks: [dmc/cartpole-swingup]}
  - {name: sac, tasks: [dmc/cartpole-swingup]}
seeds: [0, 1]
outputs: [curves, intervals]
