# @package _global_
# peano tune task=drift method=prospective model=lstm depth=4 'seed=[100,101,102]' tune.trials=8
#
#   method.embedding  method.frequencies  train.learning_rate  train.weight_decay  failed  held out risk  training risk  score
#   fourier           4                   0.01                 0.01                0       1.0000         0.0000         1.0000
#   fourier           25                  0.03                 0.01                0       1.0000         0.0000         1.0000
#   both              4                   0.003                0.0                 0       1.0000         0.0000         1.0000
#   linear            4                   0.01                 0.01                0       0.0353         0.0000         0.0353
#   linear            25                  0.001                0.0                 0       0.0350         0.0000         0.0350
#   both              4                   0.01                 0.01                0       1.0000         0.0000         1.0000
#   fourier           25                  0.03                 0.0                 0       1.0000         0.0000         1.0000
#   linear            25                  0.001                0.01                0       0.0327         0.0000         0.0327  best
method:
  embedding: linear
  frequencies: 25
train:
  learning_rate: 0.001
  weight_decay: 0.01
tuned_by: depth4-1a59382c37a49ee1
