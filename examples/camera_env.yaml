description: Steer a dot onto a goal, in an environment of your own
algorithms: [drq]
tasks: [gym/reach]
seeds: [0]
settings:
  plugin.environment: camera_env.py:make
  env.views: [overhead, wrist]
  env.proprioception: [position]
  env.size: 24
  env.frame_stack: 1
  sac.discount: 0.8
scales:
  laptop:
    settings: {steps: 1000, evaluation.every: 250, sac.random_steps: 200}
outputs: [curves, videos]
