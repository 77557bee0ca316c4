description: VCD with and without view consistency, its baselines and its blind control, on two dm_control tasks
paper: VCD paper
algorithms:
  - vcd
  - {name: vcd, label: VCD (λ = 0), settings: {vcd.consistency_weight: 0}}
  - drq
  - curl
  - rad
  - sac
  - {name: vcd, settings: {blind: true}}
tasks: [dmc/cartpole-swingup, dmc/cheetah-run]
seeds: [10, 11, 12]
scales:
  smoke: {tasks: [dmc/cartpole-swingup], seeds: [0]}
outputs: [returns, representations]

claims:
  - {text: Every method beats the blind control, test: higher, arm: [VCD, VCD (λ = 0), DrQ, CURL, RAD, SAC],
     against: VCD (blind), each_task: true}
  - {text: VCD has the best mean, section: "4.3", test: higher, arm: VCD, against: [DrQ, CURL, RAD, SAC]}
  - {text: View consistency adds to prediction alone, section: "4.4", test: higher, arm: VCD, against: VCD (λ = 0)}
