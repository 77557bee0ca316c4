description: Do MFSC and VCD learn from what they see? Each beside a blind control
algorithms:
  - {name: mfsc, tasks: &arm [metaworld/drawer-close, metaworld/window-open]}
  - {name: mfsc, tasks: *arm, settings: {blind: true}}
  - {name: vcd, tasks: [dmc/cartpole-swingup]}
  - {name: vcd, tasks: [dmc/cartpole-swingup], settings: {blind: true}}
seeds: [0, 1, 2]  # settings are tuned on seeds from 100 up
