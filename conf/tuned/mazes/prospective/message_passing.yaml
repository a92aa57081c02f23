# @package _global_
# peano tune task=mazes method=prospective model=message_passing depth=3 'seed=[100,101,102]' tune.trials=8
#
#   method.embedding  method.frequencies  train.learning_rate  train.weight_decay  failed  held out risk  training risk  score
#   fourier           4                   0.01                 0.01                0       1.0000         0.0000         1.0000
#   fourier           25                  0.04                 0.01                3       1.0000         0.5000         1.5000
#   both              4                   0.01                 0.0                 0       0.9933         0.0000         0.9933  best
#   linear            4                   0.02                 0.1                 0       1.0000         0.0000         1.0000
#   linear            25                  0.005                0.0                 0       1.0000         0.0000         1.0000
#   both              4                   0.02                 0.01                0       1.0000         0.0000         1.0000
#   fourier           25                  0.04                 0.1                 3       1.0000         0.5000         1.5000
#   linear            25                  0.005                0.01                0       1.0000         0.0000         1.0000
method:
  embedding: both
  frequencies: 4
train:
  learning_rate: 0.01
  weight_decay: 0.0
tuned_by: depth3-e081eb553ae1cda1
