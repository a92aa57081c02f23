# @package _global_
# peano tune task=counting method=successor model=rnn depth=3 'seed=[100,101,102]' tune.trials=8
#
#   train.learning_rate  train.weight_decay  failed  held out risk  training risk  score
#   0.01                 0.01                0       0.0000         0.0000         0.0000  best
#   0.03                 0.01                0       0.0000         0.0000         0.0000
#   0.003                0.0                 0       0.0000         0.0000         0.0000
#   0.001                0.0                 0       0.0000         0.0000         0.0000
#   0.03                 0.0                 0       0.0000         0.0000         0.0000
#   0.001                0.01                0       0.0000         0.0000         0.0000
#   0.01                 0.0                 0       0.0000         0.0000         0.0000
#   0.003                0.01                0       0.0000         0.0000         0.0000
train:
  learning_rate: 0.01
  weight_decay: 0.01
tuned_by: depth3-b582483fee97c23b
