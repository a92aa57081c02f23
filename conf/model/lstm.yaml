kind: model
_target_: peanobench.models.recurrent.Lstm
description: One layer of long short-term memory
family: recurrent
forms: [word, positions, seq2seq]

hidden: 16
layers: 1

_schema_:
  layers: {type: int, range: [1, 64], default: 1}

search:
  model.hidden: [3, 8, 16, 32]
  train.restarts: [1, 4, 16]
  train.learning_rate: [0.001, 0.003, 0.01, 0.03]
  train.weight_decay: [0.0, 0.01]
