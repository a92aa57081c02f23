defaults:
  - /schema/message_passing@_here_
  - _self_
  - override /family@_global_.family: blocks

_target_: peanobench.models.message_passing.MessagePassing
description: Blocks that pass one bit each way through every doorway
family: blocks
forms: [grid]

hidden: 32
noise: 2.0
persistence: 4.0
