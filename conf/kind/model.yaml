# What a file with "kind: model" starts from.
defaults:
  - /schema/model@_here_
  - _self_

family: recurrent
forms: [word, positions, seq2seq]
hidden: 16

_schema_:
  hidden: {type: int, range: [1, 1024]}

search:
  model.hidden: [3, 8, 16, 32]
  train.restarts: [1, 4, 16]
  train.learning_rate: [0.001, 0.003, 0.01, 0.03]
  train.weight_decay: [0.0, 0.01]
