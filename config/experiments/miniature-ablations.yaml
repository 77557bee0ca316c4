description: MFSC without each of its parts, and with a view missing, on two Meta-World tasks
paper: MFSC paper
algorithms:
  - mfsc
  - mfsc-frozen-dynamics
  - mfsc-no-recon
  - mfsc-no-bisim
  - mfsc-missing
  - {name: mfsc, settings: {blind: true}}
tasks: [metaworld/drawer-close, metaworld/window-open]
seeds: [10, 11, 12]  # nothing was tuned on these
scales:
  smoke: {tasks: [metaworld/window-open], seeds: [0]}
outputs: [curves, representations]

claims:
  - {text: Every variant beats the blind control, test: higher, metric: return, each_task: true,
     arm: [MFSC (frozen dynamics), MFSC w/o res, MFSC w/o bis, MFSC (missing view)], against: MFSC (blind)}
  - {text: The whole of MFSC beats both ablations, section: "6.5", test: higher, arm: MFSC,
     against: [MFSC w/o res, MFSC w/o bis], metric: return, each_task: true}
  - {text: MFSC scores lower without bisimulation than without reconstruction, section: "6.5", test: lower,
     arm: MFSC w/o bis, against: MFSC w/o res, metric: return, each_task: true}
  - {text: One missing view costs little, section: "6.4", test: no-worse, arm: MFSC (missing view), against: MFSC,
     metric: return, each_task: true, relative: true, margin: 0.2}
  - {text: Leaving the dynamics ensemble untrained changes little, test: tie, arm: MFSC (frozen dynamics),
     against: MFSC, metric: return, each_task: true, relative: true, margin: 0.2}
