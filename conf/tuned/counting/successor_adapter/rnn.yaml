# @package _global_
# peano tune task=counting method=successor_adapter model=rnn depth=3 'seed=[100,101,102]' tune.trials=8
#
#   method.inducer.label_share  method.inducer.learning_rate  method.inducer.rank  train.learning_rate  train.weight_decay  failed  held out risk  training risk  score
#   0.5                         0.01                          4                    0.01                 0.01                0       0.1873         0.0000         0.1873
#   1.0                         0.003                         4                    0.03                 0.01                0       0.6113         0.0000         0.6113
#   0.5                         0.01                          16                   0.003                0.0                 0       0.1127         0.0000         0.1127  best
#   1.0                         0.01                          1                    0.01                 0.01                0       0.2417         0.0000         0.2417
#   0.5                         0.003                         16                   0.001                0.0                 0       0.4120         0.0000         0.4120
#   1.0                         0.003                         1                    0.03                 0.0                 0       0.6640         0.0000         0.6640
#   1.0                         0.003                         1                    0.003                0.0                 0       0.9010         0.0000         0.9010
#   0.5                         0.01                          4                    0.001                0.01                0       0.6403         0.0000         0.6403
method:
  inducer:
    label_share: 0.5
    learning_rate: 0.01
    rank: 16
train:
  learning_rate: 0.003
  weight_decay: 0.0
tuned_by: depth3-a3b06a95088f0a7d
