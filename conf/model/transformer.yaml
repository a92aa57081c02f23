kind: model
_target_: peanobench.models.transformer.Transformer
description: Self-attention, causal or both ways, with a choice of positional encoding
family: attention
forms: [word, positions, seq2seq]

hidden: 32
layers: 2
heads: 4
head_size: 8
positions: none
# false makes it an encoder, which sees both ways.
causal: true
# Randomised positions are drawn from below the first, and coupled ones go up to the second.
randomised_range: 2048
coupled_range: 64

needs_hints:
  positions: {model.positions: coupled}

_schema_:
  layers: {type: int, range: [1, 64]}
  heads: {type: int, range: [1, 128]}
  head_size: {type: int, choices: [2, 4, 8, 16, 32, 64, 128, 256], default: 8}
  positions: {type: str, choices: [none, sinusoidal, rotary, randomised, alibi, coupled]}
  causal: {type: bool, default: true}
  randomised_range: {type: int, range: [1, 1_000_000], default: 2048}
  coupled_range: {type: int, range: [1, 100_000], default: 64}

search:
  model.hidden: [3, 8, 32, 64]
  # Not coupled, which would change the track.
  model.positions: [none, sinusoidal, rotary, randomised, alibi]
  train.restarts: [1, 2, 4]
  train.learning_rate: [0.001, 0.003, 0.01]
  train.weight_decay: [0.01, 0.1]

_global_:
  train:
    learning_rate: 0.003
