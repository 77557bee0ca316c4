description: Beyond the paper, every method with each camera missing, noisy, frozen or alone
algorithms: [mfsc, mfsc-missing, keypoint3d, lookcloser, f2c, rad, ppo]
tasks: [metaworld/peg-unplug-side, metaworld/drawer-close, metaworld/window-open]
seeds: [0, 1, 2, 3]
scales:
  smoke: {tasks: [metaworld/window-open], seeds: [0]}
outputs: [robustness]
