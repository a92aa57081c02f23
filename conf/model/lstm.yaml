kind: model
_target_: peanobench.models.recurrent.Lstm
description: One layer of long short-term memory
family: recurrent
forms: [word, positions, seq2seq]

hidden: 16

search:
  train.learning_rate: [0.001, 0.003, 0.01, 0.03]
  train.weight_decay: [0.0, 0.01]
