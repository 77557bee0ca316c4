# The world models were tuned on this seed, so they run in `world-models` instead.
description: One run of each model-free algorithm with its own settings, beside a blind control. One seed is no ranking
standalone: true
algorithms:
  - {name: mfsc, suites: [metaworld]}
  - {name: mfsc-frozen-dynamics, suites: [metaworld]}
  - {name: mfsc-missing, suites: [metaworld]}
  - {name: mfsc-no-bisim, suites: [metaworld]}
  - {name: mfsc-no-losses, suites: [metaworld]}
  - {name: mfsc-no-recon, suites: [metaworld]}
  - {name: mfsc-released, suites: [metaworld]}
  - {name: f2c, suites: [metaworld]}
  - {name: keypoint3d, suites: [metaworld]}
  - {name: lookcloser, suites: [metaworld]}
  - {name: mad, suites: [metaworld]}
  - {name: ppo, suites: [metaworld]}
  - {name: ppo-state, suites: [metaworld]}
  - {name: rad, suites: [metaworld]}
  - {name: mfsc, label: Blind, suites: [metaworld], settings: {blind: true}}
  - {name: vcd, suites: [dmc]}
  - {name: atc, suites: [dmc]}
  - {name: cpc, suites: [dmc]}
  - {name: curl, suites: [dmc]}
  - {name: dbc, suites: [dmc]}
  - {name: drq, suites: [dmc]}
  - {name: drq-v2, suites: [dmc]}
  - {name: mico, suites: [dmc]}
  - {name: mlr, suites: [dmc]}
  - {name: pi-sac, suites: [dmc]}
  - {name: playvirtual, suites: [dmc]}
  - {name: sac, suites: [dmc]}
  - {name: sac-ae, suites: [dmc]}
  - {name: sac-state, suites: [dmc]}
  - {name: simsr, suites: [dmc]}
  - {name: spr, suites: [dmc]}
  - {name: st-dim, suites: [dmc]}
  - {name: svea, suites: [dmc]}
  - {name: vcd, label: Blind, suites: [dmc], settings: {blind: true}}
  - {name: bbf, suites: [atari]}
  - {name: der, suites: [atari]}
  - {name: drq-eps, suites: [atari]}
  - {name: otr, suites: [atari]}
  - {name: sr-spr, suites: [atari]}
  - {name: unreal, suites: [atari]}
  - {name: vcd, label: Blind, suites: [atari], settings: {blind: true}}
tasks: [metaworld/window-open, dmc/cartpole-swingup, atari/breakout]
seeds: [10]
floor: Blind
outputs: [task-scores]
layout: {outputs: {task-scores: {metric: return, turn: true}}}
