kind: model
_target_: peanobench.models.transformer.Transformer
description: Self-attention, causal or both ways, with a choice of positional encoding
family: attention
forms: [word, positions, seq2seq]

hidden: 32
layers: 2
heads: 4
positions: none
# false makes it an encoder, which sees both ways.
causal: true

_schema_:
  layers: {type: int, range: [1, 64]}
  heads: {type: int, range: [1, 128]}
  positions: {type: str, choices: [none, sinusoidal, rotary]}
  causal: {type: bool, default: true}

search:
  model.positions: [none, sinusoidal, rotary]
  train.learning_rate: [0.001, 0.003, 0.01]
  train.weight_decay: [0.01, 0.1]

_global_:
  train:
    learning_rate: 0.003
