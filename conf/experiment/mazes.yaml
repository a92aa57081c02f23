# @package _global_
# The successor, deep thinking and ERM on mazes, from levels 1 to 6, on ten seeds
defaults:
  - override /task: mazes

depth: 6

hydra:
  sweeper:
    params:
      method: erm,deep_thinking,successor
      seed: range(10)
