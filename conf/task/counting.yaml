defaults:
  - /schema/counting@_here_
  - _self_
  - override /model@_global_.model: rnn

_target_: peanobench.tasks.counting.Counting
description: The running count of one symbol among distractors
version: 1
form: positions
horizon: 52
examples: 10000
test_examples: 1000

distractors: true
# Above 0, each word opens with a digit up to this, and the count goes on from there.
max_start: 0
modulus: null
