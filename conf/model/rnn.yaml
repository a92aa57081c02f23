defaults:
  - /schema/recurrent@_here_
  - _self_

_target_: peanobench.models.recurrent.rnn
description: One layer of tanh units, as in the paper
family: recurrent
forms: [word, positions]

hidden: 16
