# @package _global_
# peano tune task=counting method=progressive model=rnn depth=3 'seed=[100,101,102]' tune.trials=8
#
#   train.learning_rate  train.weight_decay  failed  held out risk  training risk  score
#   0.01                 0.01                0       0.6530         0.0000         0.6530
#   0.03                 0.01                0       0.9270         0.0000         0.9270
#   0.003                0.0                 0       0.5010         0.0000         0.5010
#   0.001                0.0                 0       0.5070         0.0000         0.5070
#   0.03                 0.0                 0       0.9273         0.0000         0.9273
#   0.001                0.01                0       0.4917         0.0000         0.4917
#   0.01                 0.0                 0       0.6270         0.0000         0.6270
#   0.003                0.01                0       0.4773         0.0000         0.4773  best
train:
  learning_rate: 0.003
  weight_decay: 0.01
tuned_by: depth3-a6569b4aa5533e4c
