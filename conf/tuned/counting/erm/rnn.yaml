# @package _global_
# peano tune task=counting method=erm model=rnn depth=3 'seed=[100,101,102]' tune.trials=8
#
#   train.learning_rate  train.weight_decay  held out risk  training risk  score
#   0.01                 0.01                0.6530         0.0000         0.6530
#   0.03                 0.01                1.0000         0.0000         1.0000
#   0.003                0.0                 0.5583         0.0000         0.5583  best
#   0.01                 0.1                 0.5850         0.0000         0.5850
#   0.001                0.0                 0.5850         0.0000         0.5850
#   0.03                 0.1                 1.0000         0.0000         1.0000
#   0.001                0.01                0.6010         0.0000         0.6010
#   0.001                0.1                 0.5910         0.0000         0.5910
train:
  learning_rate: 0.003
  weight_decay: 0.0
tuned_by: depth3-2abd127a4ecb328e
