# snakemake --cores all --config experiments=plugins/example-plugin/experiment-example-plugin.yaml
description: Does SAC need its camera on example-plugin?
algorithms: [sac, {name: sac, settings: {blind: true}}]
tasks: [example-plugin/homing]
seeds: [0, 1, 2, 3]
claims:
  - {text: SAC scores higher than its blind control, test: higher, arm: SAC, against: SAC (blind)}
