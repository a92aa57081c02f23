# @package _global_
# peano tune task=mazes method=deep_thinking model=message_passing depth=3 'seed=[100,101,102]' tune.trials=8
#
#   method.progressive  train.learning_rate  train.weight_decay  failed  held out risk  training risk  score
#   0.5                 0.01                 0.01                0       0.0000         0.0000         0.0000  best
#   0.9                 0.04                 0.01                0       0.0000         0.0000         0.0000
#   0.1                 0.01                 0.0                 0       0.0000         0.0000         0.0000
#   0.5                 0.02                 0.1                 0       0.0000         0.0000         0.0000
#   0.1                 0.005                0.0                 0       0.0000         0.0000         0.0000
#   0.9                 0.02                 0.01                0       0.0000         0.0000         0.0000
#   0.5                 0.04                 0.1                 0       0.0000         0.0000         0.0000
#   0.5                 0.01                 0.0                 0       0.0000         0.0000         0.0000
method:
  progressive: 0.5
train:
  learning_rate: 0.01
  weight_decay: 0.01
tuned_by: depth3-78d64fcc201cff2c
