# @package _global_
# peano tune task=mazes method=groupdro model=message_passing depth=3 train.learning_rate=0.01 train.weight_decay=0.01 'seed=[100,101,102]' tune.trials=8
#
#   method.step_size  failed  held out risk  training risk  score
#   0.01              0       1.0000         0.0000         1.0000  best
#   0.003             0       1.0000         0.0000         1.0000
#   0.001             0       1.0000         0.0000         1.0000
#   0.3               0       1.0000         0.0000         1.0000
#   0.03              0       1.0000         0.0000         1.0000
#   1.0               0       1.0000         0.0000         1.0000
#   0.1               0       1.0000         0.0000         1.0000
#   3.0               0       1.0000         0.0000         1.0000
train:
  learning_rate: 0.01
  weight_decay: 0.01
method:
  step_size: 0.01
tuned_by: depth3-b70d2896a0acd7bb
