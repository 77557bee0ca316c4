description: One run of each world model with its own settings, beside a blind control. One seed is no ranking
standalone: true
algorithms: [dreamer, planet, slac, {name: vcd, label: Blind, settings: {blind: true}}]
tasks: [dmc/cartpole-swingup]
seeds: [11]  # nothing was tuned on it
floor: Blind
outputs: [returns, task-scores]
