description: Does inverse dynamics help RAD?
algorithms:
  - rad
  - name: rad
    label: Inverse dynamics
    settings:
      plugin.representation: inverse_dynamics.py:InverseDynamics
      plugin.options: {weight: 1}
tasks: [dmc/cartpole-swingup]
seeds: [0, 1, 2, 3]
scales:
  smoke: {seeds: [0]}
outputs: [curves, intervals, videos]
claims:
  - {text: Inverse dynamics helps, test: higher, arm: Inverse dynamics, against: RAD}
