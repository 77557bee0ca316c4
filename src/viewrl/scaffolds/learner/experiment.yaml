# snakemake --cores all --config experiments=plugins/example-plugin/experiment-example-plugin.yaml
description: Does example-plugin beat DrQ?
algorithms: [drq, "example-plugin"]
tasks: [dmc/cartpole-swingup]
seeds: [0, 1, 2, 3]
claims:
  - {text: example-plugin scores higher than DrQ, test: higher, arm: "example-plugin", against: DrQ}
