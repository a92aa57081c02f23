# @package _global_
# peano tune task=dyck1 method=groupdro model=rnn depth=3 train.learning_rate=0.01 train.weight_decay=0.1 'seed=[100,101,102]' tune.trials=8
#
#   method.step_size  held out risk  training risk  score
#   0.01              0.4707         0.0000         0.4707
#   0.003             0.4447         0.0000         0.4447
#   0.001             0.4540         0.0000         0.4540
#   0.3               0.4993         0.0000         0.4993
#   0.03              0.4763         0.0000         0.4763
#   1.0               0.4757         0.0000         0.4757
#   0.1               0.4840         0.0000         0.4840
#   3.0               0.3693         0.0000         0.3693  best
train:
  learning_rate: 0.01
  weight_decay: 0.1
method:
  step_size: 3.0
tuned_by: depth3-2f98796bdab0f8e9
