# @package _global_
# peano tune task=dyck1 method=vrex model=rnn depth=3 train.learning_rate=0.01 train.weight_decay=0.01 'seed=[100,101,102]' tune.trials=8
#
#   method.penalty  method.warm_up  failed  held out risk  training risk  score
#   10.0            100             0       0.4637         0.0000         0.4637
#   100.0           0               0       0.4987         0.0000         0.4987
#   1.0             250             0       0.4840         0.0000         0.4840
#   0.1             100             0       0.4833         0.0000         0.4833
#   10.0            250             0       0.4880         0.0000         0.4880
#   100.0           100             0       0.5027         0.0000         0.5027
#   1.0             0               0       0.3630         0.0000         0.3630  best
#   10.0            0               0       0.5000         0.0000         0.5000
train:
  learning_rate: 0.01
  weight_decay: 0.01
method:
  penalty: 1.0
  warm_up: 0
tuned_by: depth3-b29559274d3249fc
