# @package _global_
# peano tune task=dyck1 method=vrex model=rnn depth=3 train.learning_rate=0.01 train.weight_decay=0.1 'seed=[100,101,102]' tune.trials=8
#
#   method.penalty  method.warm_up  held out risk  training risk  score
#   10.0            100             0.4477         0.0000         0.4477
#   100.0           0               0.4523         0.0000         0.4523
#   1.0             250             0.3983         0.0000         0.3983
#   0.1             100             0.3453         0.0000         0.3453  best
#   10.0            250             0.4053         0.0000         0.4053
#   100.0           100             0.4150         0.0000         0.4150
#   1.0             0               0.3633         0.0000         0.3633
#   10.0            0               0.5000         0.0000         0.5000
train:
  learning_rate: 0.01
  weight_decay: 0.1
method:
  penalty: 0.1
  warm_up: 100
tuned_by: depth3-73a92b993748671a
