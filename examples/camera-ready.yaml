algorithms:
  - mfsc
  - mfsc-no-losses
  - ppo
  - {name: ppo, settings: {blind: true}}
tasks: [metaworld/window-close, metaworld/faucet-open]
seeds: [40, 41, 42, 43]
settings: {steps: 48_000, evaluation.every: 12_000, ppo.decay_fraction: 0.5}  # those of mfsc-six, whose runs are shipped
baseline: PPO
outputs: [returns, intervals, task-scores, statistics]

layout:
  width: one-column
  arms: [PPO, MFSC w/o losses, MFSC]
  tasks: [metaworld/faucet-open, metaworld/window-close]
  math: true
  counts: false
  names:
    MFSC: Ours
    MFSC w/o losses: Ours, $\lambda = 0$
    metaworld: Meta-World
    metaworld/faucet-open: Open the faucet
    metaworld/window-close: Close the window
  outputs:
    returns: {title: Learning from pixels, caption: ""}
    intervals: {columns: [IQM, Mean], caption: ""}
    task-scores: {width: two-column, metric: return, digits: 0, title: Final returns over four seeds, label: "tab:returns"}
    statistics: {columns: [IQM, Gain], float: false}
