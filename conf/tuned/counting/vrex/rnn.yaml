# @package _global_
# peano tune task=counting method=vrex model=rnn depth=3 train.learning_rate=0.003 train.weight_decay=0.01 'seed=[100,101,102]' tune.trials=8
#
#   method.penalty  method.warm_up  failed  held out risk  training risk  score
#   10.0            100             0       0.5857         0.0000         0.5857
#   100.0           0               0       0.6530         0.0000         0.6530
#   1.0             250             0       0.5917         0.0000         0.5917
#   0.1             100             0       0.5410         0.0000         0.5410  best
#   10.0            250             0       0.5627         0.0000         0.5627
#   100.0           100             0       0.5577         0.0000         0.5577
#   1.0             0               0       0.5597         0.0000         0.5597
#   10.0            0               0       0.5850         0.0000         0.5850
train:
  learning_rate: 0.003
  weight_decay: 0.01
method:
  penalty: 0.1
  warm_up: 100
tuned_by: depth3-11430e7dcfe74d44
