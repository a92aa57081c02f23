kind: method
_target_: peanobench.methods.finetune.Finetune
description: One network, trained on each level in turn
told_level: false
paradigm: lifelong
forms: [word, positions, grid, seq2seq]
min_depth: 1

capacity: fixed
resize: 1.5

_schema_:
  capacity: {choices: [grow, fixed, shrink]}
  resize: {type: float, range: [1, 1024]}

no_effect:
  method.resize: {method.capacity: fixed}
