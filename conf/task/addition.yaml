# @package _global_
defaults:
  - /schema/addition@task
  - _self_
  - override /model@_global_.model: lstm

task:
  _target_: peanobench.tasks.addition.Addition
  description: The sum of two numbers, by their digits
  version: 1
  form: seq2seq
  horizon: 20
  examples: 10000
  test_examples: 1000

  base: 2

# With 16 units, some seeds do not fit four digits.
model:
  hidden: 64
