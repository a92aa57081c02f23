defaults:
  - /schema/recurrent@_here_
  - _self_

_target_: peanobench.models.recurrent.Recurrent
description: One layer of long short-term memory
family: recurrent
forms: [word, positions]

cell: lstm
hidden: 16
