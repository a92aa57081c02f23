# @package _global_
# peano tune task=mazes method=replay model=message_passing depth=3 train.learning_rate=0.01 train.weight_decay=0.01 'seed=[100,101,102]' tune.trials=8
#
#   method.share  failed  held out risk  training risk  score
#   0.5           0       1.0000         0.0000         1.0000  best
#   0.05          0       1.0000         0.0000         1.0000
#   0.2           0       1.0000         0.0000         1.0000
#   0.3           0       1.0000         0.0000         1.0000
#   0.1           0       1.0000         0.0000         1.0000
#   0.75          0       1.0000         0.0000         1.0000
#   0.4           0       1.0000         0.0000         1.0000
#   0.6           0       1.0000         0.0000         1.0000
train:
  learning_rate: 0.01
  weight_decay: 0.01
method:
  share: 0.5
tuned_by: depth3-fd93b20477d8e92c
