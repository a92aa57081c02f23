kind: method
_target_: peanobench.methods.references.SymbolCounts
description: A shortcut, the commonest label for each way that the symbols' counts compare
told_level: false
paradigm: reference
forms: [word]
min_depth: 1
needs_symbols: true

# It trains no network.
no_effect:
  model: always
  train: always
