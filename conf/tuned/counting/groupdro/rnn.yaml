# @package _global_
# peano tune task=counting method=groupdro model=rnn depth=3 train.learning_rate=0.003 train.weight_decay=0.01 'seed=[100,101,102]' tune.trials=8
#
#   method.step_size  failed  held out risk  training risk  score
#   0.01              0       0.4703         0.0000         0.4703
#   0.003             0       0.5257         0.0000         0.5257
#   0.001             0       0.5633         0.0000         0.5633
#   0.3               0       0.4777         0.0000         0.4777
#   0.03              0       0.4607         0.0000         0.4607  best
#   1.0               0       0.5253         0.0000         0.5253
#   0.1               0       0.4960         0.0000         0.4960
#   3.0               0       0.5230         0.0000         0.5230
train:
  learning_rate: 0.003
  weight_decay: 0.01
method:
  step_size: 0.03
tuned_by: depth3-ed91bd4b0738e114
