# @package _global_
# peano tune task=dyck1 method=groupdro model=rnn depth=3 train.learning_rate=0.01 train.weight_decay=0.01 'seed=[100,101,102]' tune.trials=8
#
#   method.step_size  failed  held out risk  training risk  score
#   0.01              0       0.4537         0.0000         0.4537
#   0.003             0       0.5013         0.0000         0.5013
#   0.001             0       0.4860         0.0000         0.4860
#   0.3               0       0.5000         0.0000         0.5000
#   0.03              0       0.4923         0.0000         0.4923
#   1.0               0       0.4993         0.0000         0.4993
#   0.1               0       0.4287         0.0000         0.4287
#   3.0               0       0.4180         0.0000         0.4180  best
train:
  learning_rate: 0.01
  weight_decay: 0.01
method:
  step_size: 3.0
tuned_by: depth3-2cc9cdb0c63844bc
