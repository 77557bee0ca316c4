# Source: [DrQ] its authors' account of the state baseline. The learner's settings are the suite's.
description: SAC on the simulator's true state
label: SAC (state)
color: "#000000"
base: sac
learners: [sac]

settings:
  env.observation: state  # DrQ

suites:
  dmc:
    scales:
      paper:
        settings: {env.action_repeat: 1}  # DrQ
