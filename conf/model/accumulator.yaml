kind: model
_target_: peanobench.models.accumulator.Accumulator
description: A running sum of a linear map of the input
priors: A counter
family: recurrent
forms: [word, positions, seq2seq]

hidden: 16

search:
  model.hidden: [3, 8, 16, 32]
  train.restarts: [1, 4, 16]
  train.learning_rate: [0.001, 0.003, 0.01, 0.03]
  train.weight_decay: [0.0, 0.01]

# A fit to short words leaves small errors, which add up along a long one. So it trains on.
_global_:
  train:
    max_steps: 1000
    early_stop: false
    schedule: cosine
