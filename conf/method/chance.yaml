kind: method
_target_: peanobench.methods.references.Chance
description: A label at random
told_level: false
paradigm: reference
forms: [word, positions, grid, seq2seq]
min_depth: 1

# It trains no network.
no_effect:
  model: always
  train: always
