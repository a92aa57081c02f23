# @package _global_
# peano tune task=dyck1 method=erm model=gru depth=3 'seed=[100,101,102]' tune.trials=8
#
#   train.learning_rate  train.weight_decay  failed  held out risk  training risk  score
#   0.01                 0.01                0       0.5000         0.0000         0.5000  best
#   0.03                 0.01                0       0.5000         0.0000         0.5000
#   0.003                0.0                 0       0.5013         0.0000         0.5013
#   0.001                0.0                 0       0.5020         0.0000         0.5020
#   0.03                 0.0                 0       0.5000         0.0000         0.5000
#   0.001                0.01                0       0.5020         0.0000         0.5020
#   0.01                 0.0                 0       0.5007         0.0000         0.5007
#   0.003                0.01                0       0.5000         0.0000         0.5000
train:
  learning_rate: 0.01
  weight_decay: 0.01
tuned_by: depth3-e93e85fb84c0b9b9
