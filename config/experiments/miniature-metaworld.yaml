description: MFSC, its baselines and its blind control, on two Meta-World tasks
paper: MFSC paper
algorithms: [mfsc, keypoint3d, lookcloser, f2c, rad, ppo, {name: mfsc, settings: {blind: true}}]
tasks: [metaworld/drawer-close, metaworld/window-open]
seeds: [10, 11, 12]  # nothing was tuned on these
scales:
  smoke: {tasks: [metaworld/window-open], seeds: [0]}
outputs: [curves, representations]

claims:
  - {text: Every method beats the blind control, test: higher, arm: [MFSC, Keypoint3D, LookCloser, F2C, RAD, PPO],
     against: MFSC (blind), metric: return, each_task: true}
  - {text: MFSC leads on each task, section: "6.2", test: higher, arm: MFSC,
     against: [Keypoint3D, LookCloser, RAD, PPO], metric: return, each_task: true}
  - {text: MFSC is more sample-efficient than every baseline, section: "6.2", test: higher, arm: MFSC,
     against: [Keypoint3D, LookCloser, F2C, RAD, PPO], of: area}
  - {text: F2C is competitive with MFSC, section: "6.2", test: tie, arm: F2C, against: MFSC, margin: 0.15}
  - {text: Plain PPO shows almost no learning, section: "6.2", test: tie, arm: PPO, of: gain, margin: 0.1}
