defaults:
  - /schema/replay@_here_
  - _self_

_target_: peanobench.paradigms.lifelong.replay.Replay
description: Finetuning with a bounded memory of earlier examples
told_level: false
paradigm: lifelong
forms: [word, positions, grid, seq2seq]
min_depth: 1

capacity: fixed
resize: 1.5
memory: 200
share: 0.5

# More memory is more to be given, so that is not searched.
search:
  method.share: [0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.75]
