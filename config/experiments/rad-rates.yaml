description: RAD on PPO with its own head learning rate and with the suite's, on two Meta-World tasks
standalone: true
algorithms: [rad, {name: rad, label: RAD (fast heads), settings: {ppo.head_lr: 5e-3}}, ppo]
tasks: [metaworld/drawer-close, metaworld/window-open]
seeds: [10, 11, 12]  # RAD's rate was chosen on seed 100
scales:
  smoke: {tasks: [metaworld/window-open], seeds: [0]}
outputs: [returns]

claims:
  - {text: The lower rate repairs RAD, test: higher, arm: RAD, against: RAD (fast heads), metric: return,
     tasks: [metaworld/window-open]}
  - {text: RAD is no worse than plain PPO, test: no-worse, arm: RAD, against: PPO, metric: return,
     tasks: [metaworld/window-open], relative: true, margin: 0.2}
