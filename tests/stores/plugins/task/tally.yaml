defaults:
  - /schema/counting@_here_
  - _self_
  - override /model@_global_.model: gru
_target_: released.Tally
version: 1
form: positions
horizon: 9
examples: 100
test_examples: 20
distractors: true
max_start: 0
extra: 1
