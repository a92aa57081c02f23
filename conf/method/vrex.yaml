kind: method
_target_: peanobench.methods.vrex.Vrex
description: One network, penalised for the variance of its loss between levels
told_level: false
paradigm: invariance
forms: [word, positions, grid, seq2seq]
min_depth: 1

penalty: 10.0
warm_up: 100

_schema_:
  penalty: {type: float, range: [0, 1.0e+12]}
  warm_up: {type: int, range: [0, 100_000_000]}

search:
  method.penalty: [0.1, 1.0, 10.0, 100.0]
  method.warm_up: [0, 100, 250]
