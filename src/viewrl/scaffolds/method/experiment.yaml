# snakemake --cores all --config experiments=plugins/example-plugin/experiment-example-plugin.yaml
description: Does example-plugin help RAD?
algorithms: [rad, "example-plugin"]
tasks: [dmc/cartpole-swingup]
seeds: [0, 1, 2, 3]
claims:
  - {text: example-plugin scores higher than RAD, test: higher, arm: "example-plugin", against: RAD}
