# @package _global_
# Stacks of blocks. A model joins with "override /family@_global_.family: blocks" in its defaults.
defaults:
  - /schema/train_blocks@train
  - _self_

train:
  max_steps: 1500
  attempt_steps: 300
  head_steps: 80
  batch_size: 16
