algorithms:
  - vcd
  - {name: vcd, label: Base, settings: {vcd.consistency_weight: 0}}
  - drq
  - curl
  - sac
tasks: [dmc/cartpole-swingup, dmc/cheetah-run]
seeds: [10, 11, 12]
baseline: DrQ
outputs: [returns, intervals, task-scores, statistics]

layout:
  width: one-column
  arms: [DrQ, CURL, Base, VCD]
  tasks: [dmc/cheetah-run, dmc/cartpole-swingup]
  math: true
  counts: false
  names:
    VCD: Ours
    Base: Ours, $\lambda = 0$
    dmc: DeepMind Control
    dmc/cheetah-run: Cheetah run
    dmc/cartpole-swingup: Cartpole swingup
  outputs:
    returns: {title: Learning from pixels, caption: ""}
    intervals: {columns: [IQM, Mean], caption: ""}
    task-scores: {width: two-column, digits: 0, title: Final returns over three seeds, label: "tab:returns"}
    statistics: {columns: [IQM, Gain], float: false}
