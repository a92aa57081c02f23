kind: method
_target_: peanobench.methods.progressive.Progressive
description: A new column for each level, which reads the frozen old ones
told_level: true
paradigm: lifelong
forms: [word, positions, grid, seq2seq]
min_depth: 1

# Of each new column. The whole network always grows.
capacity: fixed
resize: 1.5

_schema_:
  capacity: {choices: [grow, fixed, shrink]}
  resize: {type: float, range: [1, 1024]}

no_effect:
  method.resize: {method.capacity: fixed}
