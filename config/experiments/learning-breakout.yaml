description: VCD beside its blind control, on Breakout
algorithms: [vcd, {name: vcd, settings: {blind: true}}]
tasks: [atari/breakout]
seeds: [0, 1, 2]  # settings were tuned on seeds from 100 on
scales:
  laptop:  # the shipped runs differ from SPR's agent in these two points; see docs/fidelity.md
    settings: {rainbow.double_own_view: false, rainbow.new_priority: largest}
  smoke: {seeds: [0]}
