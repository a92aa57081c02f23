# @package _global_
# peano tune task=counting method=prospective model=rnn depth=3 'seed=[100,101,102]' tune.trials=8
#
#   method.embedding  method.frequencies  train.learning_rate  train.weight_decay  failed  held out risk  training risk  score
#   fourier           4                   0.01                 0.01                0       1.0000         0.0000         1.0000
#   fourier           25                  0.03                 0.01                0       1.0000         0.0000         1.0000
#   both              4                   0.003                0.0                 0       1.0000         0.0000         1.0000
#   linear            4                   0.01                 0.01                0       0.6817         0.0000         0.6817  best
#   linear            25                  0.001                0.0                 0       0.7207         0.0000         0.7207
#   both              4                   0.01                 0.01                0       1.0000         0.0000         1.0000
#   fourier           25                  0.03                 0.0                 0       1.0000         0.0000         1.0000
#   linear            25                  0.001                0.01                0       0.7410         0.0000         0.7410
method:
  embedding: linear
  frequencies: 4
train:
  learning_rate: 0.01
  weight_decay: 0.01
tuned_by: depth3-33ad0d380b3d0d21
