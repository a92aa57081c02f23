defaults:
  - /schema/dyck1_paper@_here_
  - _self_
  - override /model@_global_.model: rnn

_target_: peanobench.tasks.dyck1_paper.Dyck1Paper
description: Balanced brackets by the paper's recipe, on which shortcuts score well
version: 1
form: word
horizon: 52
examples: 10000
test_examples: 1000

# The weights of delete, insert, flip and splice.
corruptions: [1, 1, 1, 1]
