kind: method
_target_: peanobench.methods.replay.Replay
description: Finetuning with a bounded memory of earlier examples
told_level: false
paradigm: lifelong
forms: [word, positions, grid, seq2seq]
min_depth: 1

capacity: fixed
resize: 1.5
memory: 200
share: 0.5

_schema_:
  capacity: {choices: [grow, fixed, shrink]}
  resize: {type: float, range: [1, 1024]}
  memory: {type: int, range: [0, 1_000_000]}
  share: {type: float, range: [0, 0.99]}

# More memory is more to be given, so that is not searched.
search:
  method.share: [0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.75]

no_effect:
  method.resize: {method.capacity: fixed}
  method.share: {method.memory: 0}
