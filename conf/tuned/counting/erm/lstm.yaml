# @package _global_
# peano tune task=counting method=erm model=lstm depth=3 'seed=[100,101,102]' tune.trials=8
#
#   train.learning_rate  train.weight_decay  failed  held out risk  training risk  score
#   0.01                 0.01                0       0.5607         0.0000         0.5607
#   0.03                 0.01                0       0.6530         0.0000         0.6530
#   0.003                0.0                 0       0.3437         0.0000         0.3437
#   0.001                0.0                 0       0.2410         0.0000         0.2410
#   0.03                 0.0                 0       0.6530         0.0000         0.6530
#   0.001                0.01                0       0.2407         0.0000         0.2407  best
#   0.01                 0.0                 0       0.5850         0.0000         0.5850
#   0.003                0.01                0       0.3470         0.0000         0.3470
train:
  learning_rate: 0.001
  weight_decay: 0.01
tuned_by: depth3-4cc3a72af638e92f
