kind: method
_target_: peanobench.methods.references.SymbolCounts
description: A shortcut, the commonest label for each way that the symbols' counts compare
told_level: false
paradigm: reference
forms: [word]
min_depth: 1
