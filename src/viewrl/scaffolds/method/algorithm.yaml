# The algorithm `example-plugin`: RAD, with this folder's method. The keys are those of viewrl's config/algorithms.
description: RAD that also predicts its rewards
label: "example-plugin"
base: rad
learners: [sac, ppo]

settings:
  representation: "example_plugin"
