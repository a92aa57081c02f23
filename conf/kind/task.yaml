# What a file with "kind: task" starts from.
defaults:
  - /schema/task@_here_
  - _self_

version: 1
form: word
horizon: 20
examples: 10000
test_examples: 1000
