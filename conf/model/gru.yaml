defaults:
  - /schema/recurrent@_here_
  - _self_

_target_: peanobench.models.recurrent.gru
description: One layer of gated recurrent units
family: recurrent
forms: [word, positions]

hidden: 16
