defaults:
  - /schema/method@_here_
  - _self_

_target_: peanobench.paradigms.erm.Erm
description: One network, trained on all the training levels pooled
told_level: false
paradigm: invariance
forms: [word, positions, grid, seq2seq]
min_depth: 1
