kind: model
defaults:
  - override /family@_global_.family: blocks

_target_: peanobench.models.message_passing.MessagePassing
description: Blocks that pass one bit each way through every doorway
priors: A grid with walls, a block for each level, and one bit for each doorway, chosen after seeing test levels
family: blocks
forms: [grid]

hidden: 32
noise: 2.0
persistence: 4.0

_schema_:
  noise: {type: float, range: [0, 1000]}
  persistence: {type: float, range: [0, 1000]}

search:
  model.hidden: [3, 8, 16, 32]
  train.restarts: [1, 2]
  train.learning_rate: [0.005, 0.01, 0.02, 0.04]
  train.weight_decay: [0.0, 0.01, 0.1]
