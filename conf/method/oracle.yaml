defaults:
  - /schema/oracle@_here_
  - _self_

_target_: peanobench.paradigms.references.oracle.Oracle
description: A network trained on each level that it is tested on
told_level: true
priors: Training data of the test levels
paradigm: reference
forms: [word, positions, grid, seq2seq]
min_depth: 1

probes: 4
