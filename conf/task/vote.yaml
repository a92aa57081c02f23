defaults:
  - /schema/task@_here_
  - _self_
  - override /model@_global_.model: lstm

_target_: peanobench.tasks.vote.Vote
description: The commonest of three letters, by length; one model solves every level
version: 1
form: word
horizon: 20
examples: 10000
test_examples: 1000
