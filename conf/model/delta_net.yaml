kind: model
_target_: peanobench.models.delta_net.DeltaNet
description: A linear recurrence on a matrix, by the delta rule
family: recurrent
forms: [word, positions, seq2seq]

hidden: 16
# false is the control, which cannot follow parity.
negative_eigenvalues: true

_schema_:
  negative_eigenvalues: {type: bool}

search:
  model.hidden: [3, 8, 16, 32]
  train.restarts: [1, 4, 16]
  train.learning_rate: [0.003, 0.01, 0.03, 0.1]
  train.weight_decay: [0.0, 0.01]

# A fit to short words leaves small errors, which add up along a long one. So it trains on.
_global_:
  train:
    max_steps: 2000
    early_stop: false
    schedule: cosine
    restarts: 3
    weight_decay: 0.0
