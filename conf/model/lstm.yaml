defaults:
  - /schema/recurrent@_here_
  - _self_

_target_: peanobench.models.recurrent.lstm
description: One layer of long short-term memory
family: recurrent
forms: [word, positions]

hidden: 16
