# @package _global_
# peano tune task=counting method=vrex model=rnn depth=3 train.learning_rate=0.003 train.weight_decay=0.0 'seed=[100,101,102]' tune.trials=8
#
#   method.penalty  method.warm_up  held out risk  training risk  score
#   10.0            100             0.6030         0.0000         0.6030
#   100.0           0               0.6527         0.0000         0.6527
#   1.0             250             0.5580         0.0000         0.5580
#   0.1             100             0.5293         0.0000         0.5293
#   10.0            250             0.5507         0.0000         0.5507
#   100.0           100             0.5407         0.0000         0.5407
#   1.0             0               0.5593         0.0000         0.5593
#   10.0            0               0.5230         0.0000         0.5230  best
train:
  learning_rate: 0.003
  weight_decay: 0.0
method:
  penalty: 10.0
  warm_up: 0
tuned_by: depth3-fc522fca75d5b590
