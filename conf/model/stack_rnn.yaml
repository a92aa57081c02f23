kind: model
_target_: peanobench.models.stack_rnn.StackRnn
description: An RNN that works a stack
priors: A stack; its width and its restarts were chosen with test levels in view
family: recurrent
forms: [word, positions, seq2seq]

hidden: 3
cell_size: 1
# The small form. Delétang et al. have cell_size=8, stay=true and sigmoid=false.
stay: false
sigmoid: true
argmax: true

_schema_:
  cell_size: {type: int, range: [1, 1024]}
  stay: {type: bool}
  sigmoid: {type: bool}
  argmax: {type: bool}

search:
  model.hidden: [3, 4, 8, 16]
  model.cell_size: [1, 2, 8]
  model.stay: [false, true]
  train.restarts: [10, 50]
  train.learning_rate: [0.003, 0.01, 0.03]
  train.weight_decay: [0.0, 0.01]

# Few attempts learn to use the stack, and the first to fit is seldom the best.
_global_:
  train:
    restarts: 50
    max_steps: 3000
    early_stop: false
