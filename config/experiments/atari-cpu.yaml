# A published row that needs no GPU: snakemake --cores all --config experiments=atari-cpu scale=paper
# The games, seeds and claims were fixed before the first run. Two sets of means are published for DER: those of
# When to Use Parametric Models in Reinforcement Learning?, and the re-runs of Deep Reinforcement Learning at the
# Edge of the Statistical Precipice. A game's band runs from 25% below the lower mean to 25% above the higher one.
description: DER on five Atari games, beside its published scores
standalone: true
algorithms: [der]
tasks: [atari/road_runner, atari/kung_fu_master, atari/ms_pacman, atari/qbert, atari/hero]
seeds: [0, 1, 2]
scales:
  smoke: {tasks: [atari/qbert], seeds: [0]}
published:
  atari: {DER: [playvirtual, mlr]}
outputs: [task-scores, intervals]

claims:
  - {text: "DER's mean human-normalised score on these games is the published 0.45", test: value, arm: DER,
     value: 0.451, margin: 0.15}
  - {text: "DER scores as published on Road Runner (9,600 and 11,843)", test: value, arm: DER, metric: return,
     tasks: [atari/road_runner], value: 11002, margin: 3802}
  - {text: "DER scores as published on Kung Fu Master (14,346 and 6,580)", test: value, arm: DER, metric: return,
     tasks: [atari/kung_fu_master], value: 11434, margin: 6499}
  - {text: "DER scores as published on Ms. Pac-Man (1,204 and 1,187)", test: value, arm: DER, metric: return,
     tasks: [atari/ms_pacman], value: 1198, margin: 307}
  - {text: "DER scores as published on Qbert (1,153 and 1,774)", test: value, arm: DER, metric: return,
     tasks: [atari/qbert], value: 1541, margin: 676}
  - {text: "DER scores as published on Hero (6,857 and 6,226)", test: value, arm: DER, metric: return,
     tasks: [atari/hero], value: 6620, margin: 1951}
