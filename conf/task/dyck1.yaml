defaults:
  - /schema/task@_here_
  - _self_
  - override /model@_global_.model: rnn

_target_: peanobench.tasks.dyck1.Dyck1
description: Balanced brackets by nesting depth; test negatives match the positives
version: 1
form: word
horizon: 52
examples: 10000
test_examples: 1000
