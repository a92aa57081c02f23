defaults:
  - /schema/transformer@_here_
  - _self_
  - override /family@_global_.family: attention

_target_: peanobench.models.transformer.Transformer
description: Causal self-attention, with a choice of positional encoding
family: attention
forms: [word, positions, seq2seq]

hidden: 32
layers: 2
heads: 4
positions: none

search:
  model.positions: [none, sinusoidal, rotary]
  train.learning_rate: [0.001, 0.003, 0.01]
  train.weight_decay: [0.01, 0.1]
