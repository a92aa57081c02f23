# @package _global_
# Learning efficiency: what the levels below are worth at level 3, over both sample sizes
defaults:
  - override /method: erm

depth: 3
horizon: 4

hydra:
  sweeper:
    params:
      sizes.target: 0,10,30,100,300,1000
      sizes.source: 0,10,100,1000
      seed: range(10)
