# @package _global_
# peano tune task=counting method=erm model=gru depth=3 'seed=[100,101,102]' tune.trials=8
#
#   train.learning_rate  train.weight_decay  failed  held out risk  training risk  score
#   0.01                 0.01                0       0.4277         0.0000         0.4277
#   0.03                 0.01                0       0.4480         0.0000         0.4480
#   0.003                0.0                 0       0.3870         0.0000         0.3870  best
#   0.001                0.0                 0       0.4167         0.0000         0.4167
#   0.03                 0.0                 0       0.4423         0.0000         0.4423
#   0.001                0.01                0       0.4163         0.0000         0.4163
#   0.01                 0.0                 0       0.4587         0.0000         0.4587
#   0.003                0.01                0       0.3880         0.0000         0.3880
train:
  learning_rate: 0.003
  weight_decay: 0.0
tuned_by: depth3-49804097537176de
