# The claims were written before any run of it. MAD learns by SAC and the others by PPO, each with its authors'
# settings, so this compares whole agents. The budget is MAD's own: 500,000 actions, each repeated twice.
description: MAD against MFSC on Meta-World, with all cameras and with each alone
standalone: true
algorithms: [mad, mfsc, mfsc-missing, ppo]
tasks:
  - metaworld/box-close
  - metaworld/drawer-close
  - metaworld/hammer
  - metaworld/peg-unplug-side
  - metaworld/push-wall
  - metaworld/window-open
seeds: {first: 3, step: 1, max: 5}
settings: {env.reward_version: v2}  # for all, since MAD needs rewards of that size
scales:
  paper:
    settings: {steps: 1_000_000}
  smoke: {tasks: [metaworld/window-open], seeds: [0]}
outputs: [successes, intervals, robustness, protocols]

claims:
  - {name: mad-leads, text: MAD beats MFSC with all cameras, test: higher, arm: MAD, against: MFSC, margin: 0.05}
  - {name: mad-is-robust, text: MAD beats both forms of MFSC when one camera shows noise, test: higher, arm: MAD,
     against: [MFSC, MFSC (missing view)], under: {view: 1}, margin: 0.05}
