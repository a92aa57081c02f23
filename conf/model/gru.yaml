defaults:
  - /schema/recurrent@_here_
  - _self_

_target_: peanobench.models.recurrent.Recurrent
description: One layer of gated recurrent units
family: recurrent
forms: [word, positions]

cell: gru
hidden: 16
