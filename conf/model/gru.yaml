kind: model
_target_: peanobench.models.recurrent.Gru
description: One layer of gated recurrent units
family: recurrent
forms: [word, positions, seq2seq]

hidden: 16

search:
  train.learning_rate: [0.001, 0.003, 0.01, 0.03]
  train.weight_decay: [0.0, 0.01]
