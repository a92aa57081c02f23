# @package _global_
# peano tune task=dyck1 method=successor_lm model=rnn depth=3 'seed=[100,101,102]' tune.trials=8
#
#   method.inducer.dropout  method.inducer.learning_rate  train.learning_rate  train.weight_decay  failed  held out risk  training risk  score
#   0.1                     0.01                          0.01                 0.01                0       0.0000         0.0000         0.0000  best
#   0.1                     0.003                         0.03                 0.01                0       0.0000         0.0000         0.0000
#   0.0                     0.01                          0.003                0.0                 0       0.0000         0.0000         0.0000
#   0.3                     0.01                          0.01                 0.01                0       0.0000         0.0000         0.0000
#   0.0                     0.003                         0.001                0.0                 0       0.0000         0.0000         0.0000
#   0.3                     0.003                         0.03                 0.0                 0       0.0000         0.0000         0.0000
#   0.3                     0.003                         0.003                0.0                 0       0.0000         0.0000         0.0000
#   0.1                     0.01                          0.001                0.01                0       0.0000         0.0000         0.0000
method:
  inducer:
    dropout: 0.1
    learning_rate: 0.01
train:
  learning_rate: 0.01
  weight_decay: 0.01
tuned_by: depth3-07d0f220afe19b59
