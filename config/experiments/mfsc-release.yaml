description: Beyond the paper, MFSC as it is written against MFSC as its authors' code runs it
algorithms: [mfsc, mfsc-frozen-dynamics, mfsc-released]
tasks: [metaworld/box-close, pybullet/ant-no-color]
seeds: [0, 1, 2, 3]
scales:
  smoke: {tasks: [pybullet/ant-no-color], seeds: [0]}
outputs: [returns, representations, videos]
