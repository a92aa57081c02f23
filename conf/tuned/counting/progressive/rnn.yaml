# @package _global_
# peano tune task=counting method=progressive model=rnn depth=3 'seed=[100,101,102]' tune.trials=8
#
#   train.learning_rate  train.weight_decay  held out risk  training risk  score
#   0.01                 0.01                0.6530         0.0000         0.6530
#   0.03                 0.01                0.9270         0.0000         0.9270
#   0.003                0.0                 0.5010         0.0000         0.5010
#   0.01                 0.1                 0.6530         0.0000         0.6530
#   0.001                0.0                 0.5070         0.0000         0.5070
#   0.03                 0.1                 0.8843         0.0000         0.8843
#   0.001                0.01                0.4917         0.0000         0.4917  best
#   0.001                0.1                 0.5387         0.0000         0.5387
train:
  learning_rate: 0.001
  weight_decay: 0.01
tuned_by: depth3-ab5a2b3586336a38
