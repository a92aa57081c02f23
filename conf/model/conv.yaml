kind: model
defaults:
  - override /family@_global_.family: blocks

_target_: peanobench.models.conv.Conv
description: Plain convolutional blocks
priors: A grid, and a block for each level
family: blocks
forms: [grid]

hidden: 16

search:
  model.hidden: [3, 8, 16, 32]
  train.restarts: [1, 2]
  train.learning_rate: [0.001, 0.002, 0.005, 0.01]
  train.weight_decay: [0.0, 0.01, 0.1]

# It fits slowly and steadily, so it gets one long attempt.
_global_:
  train:
    max_steps: 15000
    attempt_steps: ${train.max_steps}
    head_steps: 0
    learning_rate: 0.005
