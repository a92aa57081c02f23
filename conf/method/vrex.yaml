defaults:
  - /schema/vrex@_here_
  - _self_

_target_: peanobench.paradigms.vrex.Vrex
description: One network, penalised for the variance of its loss between levels
told_level: false
paradigm: invariance
forms: [word, positions, grid, seq2seq]
min_depth: 1

penalty: 10.0
warm_up: 100

search:
  method.penalty: [0.1, 1.0, 10.0, 100.0]
  method.warm_up: [0, 100, 250]
