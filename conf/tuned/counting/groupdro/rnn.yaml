# @package _global_
# peano tune task=counting method=groupdro model=rnn depth=3 train.learning_rate=0.003 train.weight_decay=0.0 'seed=[100,101,102]' tune.trials=8
#
#   method.step_size  held out risk  training risk  score
#   0.01              0.4630         0.0000         0.4630
#   0.003             0.4533         0.0000         0.4533
#   0.001             0.5343         0.0000         0.5343
#   0.3               0.5080         0.0000         0.5080
#   0.03              0.4267         0.0000         0.4267  best
#   1.0               0.5363         0.0000         0.5363
#   0.1               0.4973         0.0000         0.4973
#   3.0               0.4583         0.0000         0.4583
train:
  learning_rate: 0.003
  weight_decay: 0.0
method:
  step_size: 0.03
tuned_by: depth3-a2105bed01a4f1c4
