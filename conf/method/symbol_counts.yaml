defaults:
  - /schema/method@_here_
  - _self_

_target_: peanobench.paradigms.references.shortcuts.symbol_counts
description: A shortcut, the commonest label for each way that the symbols' counts compare
told_level: false
paradigm: reference
forms: [word]
min_depth: 1
