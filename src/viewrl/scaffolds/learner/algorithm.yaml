# The algorithm `example-plugin`: this folder's learner. The keys are those of viewrl's config/algorithms.
description: DDPG on randomly shifted images
label: "example-plugin"
learners: ["example_plugin"]

settings:
  encoder.output: layer-norm-tanh
  pixels.shift: 2

suites:
  probe:  # for `viewrl check`
    settings:
      pixels.shift: 1
      "example_plugin": {random_steps: 256, batch: 32, n_step: 1, discount: 0.8, hidden: 64, lr: 1e-3, tau: 0.05}
  dmc:
    scales: &short
      smoke:
        settings:
          "example_plugin": {random_steps: 40, batch: 16}
  gym: {scales: *short}
