# @package _global_
# peano tune task=mazes method=ewc model=message_passing depth=3 train.learning_rate=0.01 train.weight_decay=0.01 'seed=[100,101,102]' tune.trials=8
#
#   method.penalty  failed  held out risk  training risk  score
#   0.01            0       1.0000         0.0000         1.0000  best
#   10000.0         0       1.0000         0.0000         1.0000
#   10.0            0       1.0000         0.0000         1.0000
#   1.0             0       1.0000         0.0000         1.0000
#   0.1             0       1.0000         0.0000         1.0000
#   100.0           0       1.0000         0.0000         1.0000
#   0.001           0       1.0000         0.0000         1.0000
#   1000.0          0       1.0000         0.0000         1.0000
train:
  learning_rate: 0.01
  weight_decay: 0.01
method:
  penalty: 0.01
tuned_by: depth3-eaa94653807f00af
