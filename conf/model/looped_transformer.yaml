kind: model
_target_: peanobench.models.looped_transformer.LoopedTransformer
description: One transformer block, run as many times as the task's hint says
family: attention
forms: [word, positions, seq2seq]

hidden: 32
layers: 1
heads: 4
# null takes the task's hint. Where it offers none, that is 4.
loops: null

uses_hints:
  loops: {model.loops: null}

_schema_:
  layers: {type: int, range: [1, 64]}
  heads: {type: int, range: [1, 128]}
  loops: {type: int | null, range: [1, 10_000]}

search:
  model.hidden: [3, 8, 32, 64]
  model.layers: [1, 2]
  train.restarts: [1, 2, 4]
  train.learning_rate: [0.001, 0.003, 0.01]
  train.weight_decay: [0.01, 0.1]

_global_:
  train:
    learning_rate: 0.003
    max_steps: 3000
    early_stop: false
    schedule: cosine
