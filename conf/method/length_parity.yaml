kind: method
_target_: peanobench.methods.references.LengthParity
description: A shortcut, the commonest label for odd lengths and for even ones
told_level: false
paradigm: reference
forms: [word]
min_depth: 1

# It trains no network.
no_effect:
  model: always
  train: always
