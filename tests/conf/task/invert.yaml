defaults:
  - /schema/task@_here_
  - _self_

_target_: toy_tasks.Invert
version: 1
form: grid
horizon: 12
examples: 1000
test_examples: 100
