defaults:
  - /schema/recurrent@_here_
  - _self_

_target_: peanobench.models.recurrent.Recurrent
description: One layer of tanh units, as in the paper
family: recurrent
forms: [word, positions]

cell: rnn
hidden: 16
