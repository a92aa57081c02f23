# @package _global_
# peano tune task=counting method=ewc model=rnn depth=3 train.learning_rate=0.003 train.weight_decay=0.0 'seed=[100,101,102]' tune.trials=8
#
#   method.penalty  held out risk  training risk  score
#   1.0             0.7170         0.0000         0.7170
#   10000.0         1.0000         0.2618         1.2618
#   10.0            0.9953         0.0410         1.0363
#   0.1             0.4680         0.0000         0.4680
#   100.0           1.0000         0.1623         1.1623
#   0.01            0.3613         0.0000         0.3613
#   0.001           0.3583         0.0000         0.3583  best
#   1000.0          1.0000         0.2617         1.2617
train:
  learning_rate: 0.003
  weight_decay: 0.0
method:
  penalty: 0.001
tuned_by: depth3-c56d5f367275d5c3
