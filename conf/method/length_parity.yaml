defaults:
  - /schema/method@_here_
  - _self_

_target_: peanobench.paradigms.references.shortcuts.length_parity
description: A shortcut, the commonest label for odd lengths and for even ones
told_level: false
paradigm: reference
forms: [word]
min_depth: 1
