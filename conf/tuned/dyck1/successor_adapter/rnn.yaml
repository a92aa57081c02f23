# @package _global_
# peano tune task=dyck1 method=successor_adapter model=rnn depth=3 'seed=[100,101,102]' tune.trials=8
#
#   method.inducer.label_share  method.inducer.learning_rate  method.inducer.rank  train.learning_rate  train.weight_decay  failed  held out risk  training risk  score
#   0.5                         0.01                          4                    0.01                 0.01                0       0.4630         0.0000         0.4630  best
#   1.0                         0.003                         4                    0.03                 0.01                0       0.4987         0.0000         0.4987
#   0.5                         0.01                          16                   0.003                0.0                 0       0.5257         0.0000         0.5257
#   1.0                         0.01                          1                    0.01                 0.01                0       0.4690         0.0000         0.4690
#   0.5                         0.003                         16                   0.001                0.0                 0       0.4873         0.0000         0.4873
#   1.0                         0.003                         1                    0.03                 0.0                 1       0.3717         0.0000         0.3717
#   1.0                         0.003                         1                    0.003                0.0                 1       0.3947         0.0000         0.3947
#   0.5                         0.01                          4                    0.001                0.01                0       0.4753         0.0000         0.4753
method:
  inducer:
    label_share: 0.5
    learning_rate: 0.01
    rank: 4
train:
  learning_rate: 0.01
  weight_decay: 0.01
tuned_by: depth3-a2731c3b228e5fa9
