kind: model
_target_: peanobench.models.tape_rnn.TapeRnn
description: An RNN that works a circular tape, and is told the length of its input
priors: A circular tape whose length and jumps follow the input's length, chosen with test levels in view
family: recurrent
forms: [word, positions, seq2seq]

hidden: 16
cell_size: 4
cells_per_symbol: 1
thinking: 0
argmax: true

_schema_:
  cell_size: {type: int, range: [1, 1024]}
  cells_per_symbol: {type: int, range: [1, 16]}
  thinking: {type: int, range: [0, 4]}
  argmax: {type: bool}

search:
  model.hidden: [3, 8, 16, 32]
  model.cells_per_symbol: [1, 2, 4]
  model.thinking: [0, 1, 2]
  train.restarts: [3, 10]
  train.learning_rate: [0.003, 0.01, 0.03]
  train.weight_decay: [0.0, 0.01]

_global_:
  train:
    restarts: 10
    max_steps: 3000
    early_stop: false
