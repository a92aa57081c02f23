# @package _global_
# peano tune task=mazes method=progressive model=message_passing depth=3 'seed=[100,101,102]' tune.trials=8
#
#   train.learning_rate  train.weight_decay  failed  held out risk  training risk  score
#   0.01                 0.01                0       1.0000         0.0000         1.0000  best
#   0.04                 0.01                0       1.0000         0.0000         1.0000
#   0.01                 0.0                 0       1.0000         0.0000         1.0000
#   0.02                 0.1                 0       1.0000         0.0000         1.0000
#   0.005                0.0                 2       1.0000         0.1108         1.1108
#   0.02                 0.01                0       1.0000         0.0000         1.0000
#   0.04                 0.1                 0       1.0000         0.0000         1.0000
#   0.005                0.01                2       1.0000         0.1108         1.1108
train:
  learning_rate: 0.01
  weight_decay: 0.01
tuned_by: depth3-5d73fd513ac7a074
