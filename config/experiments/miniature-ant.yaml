description: MFSC, RAD and the blind control, on Ant without colours
paper: MFSC paper
algorithms: [mfsc, rad, {name: mfsc, settings: {blind: true}}]
tasks: [pybullet/ant-no-color]
seeds: [13, 14, 15]  # nothing was tuned on these
scales:
  smoke: {seeds: [0]}
outputs: [returns, representations]

claims:
  - {text: Both methods beat the blind control, test: higher, arm: [MFSC, RAD], against: MFSC (blind)}
  - {text: MFSC beats RAD without colours, section: "6.3", test: higher, arm: MFSC, against: RAD}
