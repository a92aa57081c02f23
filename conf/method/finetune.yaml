defaults:
  - /schema/lifelong@_here_
  - _self_

_target_: peanobench.paradigms.lifelong.finetune.Finetune
description: One network, trained on each level in turn
told_level: false
paradigm: lifelong
forms: [word, positions, grid, seq2seq]
min_depth: 1

capacity: fixed
resize: 1.5
