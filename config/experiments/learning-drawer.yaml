description: MFSC beside its blind control, on drawer-close
algorithms: [mfsc, {name: mfsc, settings: {blind: true}}]
tasks: [metaworld/drawer-close]
seeds: [0, 1, 2]  # settings were tuned on seed 100
scales:
  smoke: {seeds: [0]}
