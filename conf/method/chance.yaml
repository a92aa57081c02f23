defaults:
  - /schema/method@_here_
  - _self_

_target_: peanobench.paradigms.references.chance.Chance
description: A label at random
told_level: false
paradigm: reference
forms: [word, positions, grid, seq2seq]
min_depth: 1
