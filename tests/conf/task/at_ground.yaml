defaults:
  - /schema/task@_here_
  - _self_
  - override /model@_global_.model: gru

_target_: toy_tasks.AtGround
version: 1
form: positions
horizon: 12
examples: 1000
test_examples: 100
