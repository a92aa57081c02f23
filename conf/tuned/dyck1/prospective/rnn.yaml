# @package _global_
# peano tune task=dyck1 method=prospective model=rnn depth=3 'seed=[100,101,102]' tune.trials=8
#
#   method.embedding  method.frequencies  train.learning_rate  train.weight_decay  failed  held out risk  training risk  score
#   fourier           4                   0.01                 0.01                0       0.3610         0.0000         0.3610
#   fourier           25                  0.03                 0.01                3       0.5000         0.5000         1.0000
#   both              4                   0.003                0.0                 0       0.4473         0.0000         0.4473
#   linear            4                   0.01                 0.01                0       0.2857         0.0000         0.2857  best
#   linear            25                  0.001                0.0                 0       0.5137         0.0000         0.5137
#   both              4                   0.01                 0.01                0       0.4513         0.0000         0.4513
#   fourier           25                  0.03                 0.0                 3       0.5000         0.5000         1.0000
#   linear            25                  0.001                0.01                0       0.5127         0.0000         0.5127
method:
  embedding: linear
  frequencies: 4
train:
  learning_rate: 0.01
  weight_decay: 0.01
tuned_by: depth3-cc7d08a504a1992c
