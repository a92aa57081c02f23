# @package _global_
# peano tune task=dyck1 method=erm model=transformer depth=3 'seed=[100,101,102]' tune.trials=8
#
#   model.positions  train.learning_rate  train.weight_decay  failed  held out risk  training risk  score
#   none             0.003                0.01                0       0.0000         0.0000         0.0000  best
#   none             0.003                0.1                 0       0.0000         0.0000         0.0000
#   sinusoidal       0.01                 0.01                2       0.3147         0.0280         0.3427
#   rotary           0.001                0.1                 0       0.0063         0.0000         0.0063
#   none             0.01                 0.01                1       0.1667         0.1667         0.3333
#   rotary           0.003                0.1                 0       0.0013         0.0000         0.0013
#   sinusoidal       0.001                0.01                0       0.0007         0.0000         0.0007
#   none             0.01                 0.1                 0       0.0000         0.0000         0.0000
model:
  positions: none
train:
  learning_rate: 0.003
  weight_decay: 0.01
tuned_by: depth3-a37fb2e5cb648f6b
