# @package _global_
# peano tune task=dyck1 method=erm model=lstm depth=3 'seed=[100,101,102]' tune.trials=8
#
#   train.learning_rate  train.weight_decay  failed  held out risk  training risk  score
#   0.01                 0.01                0       0.5010         0.0000         0.5010
#   0.03                 0.01                0       0.5000         0.0000         0.5000
#   0.003                0.0                 0       0.4317         0.0000         0.4317
#   0.001                0.0                 0       0.4260         0.0000         0.4260
#   0.03                 0.0                 0       0.5077         0.0000         0.5077
#   0.001                0.01                0       0.4553         0.0000         0.4553
#   0.01                 0.0                 0       0.4137         0.0000         0.4137  best
#   0.003                0.01                0       0.4570         0.0000         0.4570
train:
  learning_rate: 0.01
  weight_decay: 0.0
tuned_by: depth3-38a9197e38fe5937
