kind: method
_target_: peanobench.methods.oracle.Oracle
description: A network trained on each level that it is tested on
told_level: true
priors: Training data of the test levels
paradigm: reference
forms: [word, positions, grid, seq2seq]
min_depth: 1

probes: 4

_schema_:
  probes: {type: int, range: [2, 100]}
