# @package _global_
# peano tune task=mazes method=vrex model=message_passing depth=3 train.learning_rate=0.01 train.weight_decay=0.01 'seed=[100,101,102]' tune.trials=8
#
#   method.penalty  method.warm_up  failed  held out risk  training risk  score
#   10.0            100             0       1.0000         0.0000         1.0000  best
#   100.0           0               0       1.0000         0.0000         1.0000
#   1.0             250             0       1.0000         0.0000         1.0000
#   0.1             100             0       1.0000         0.0000         1.0000
#   10.0            250             0       1.0000         0.0000         1.0000
#   100.0           100             0       1.0000         0.0000         1.0000
#   1.0             0               0       1.0000         0.0000         1.0000
#   10.0            0               0       1.0000         0.0000         1.0000
train:
  learning_rate: 0.01
  weight_decay: 0.01
method:
  penalty: 10.0
  warm_up: 100
tuned_by: depth3-b3bfa30586900624
