description: VCD beside its blind control, on cartpole-swingup
algorithms: [vcd, {name: vcd, settings: {blind: true}}]
tasks: [dmc/cartpole-swingup]
seeds: [0, 1, 2]  # settings were tuned on seed 100
scales:
  smoke: {seeds: [0]}
