# @package _global_
# How far the language-model successor gets with each cell type, on ten seeds
defaults:
  - override /method: successor_lm

hydra:
  sweeper:
    params:
      method.inducer.cell: rnn,gru,lstm
      method.inducer.steps: 300,1000
      seed: range(10)
