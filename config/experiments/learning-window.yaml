description: MFSC beside its blind control, on window-open
algorithms: [mfsc, {name: mfsc, settings: {blind: true}}]
tasks: [metaworld/window-open]
seeds: [3, 4, 5]  # settings were tuned on seed 100, and the budget on seeds 0 and 2
scales:
  smoke: {seeds: [0]}
