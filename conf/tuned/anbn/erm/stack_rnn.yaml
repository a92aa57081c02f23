# @package _global_
# peano tune task=anbn method=erm model=stack_rnn depth=4 'seed=[100,101,102]' tune.trials=8
#
#   model.cell_size  model.hidden  model.stay  train.learning_rate  train.restarts  train.weight_decay  failed  held out risk  training risk  score   steps    CPU s
#   1                3             False       0.01                 50              0.01                1       0.1713         0.0000         0.1713  450,000  18.1   best
#   8                4             False       0.01                 50              0.01                1       0.3387         0.0000         0.3387  450,000  18.9
#   1                8             True        0.03                 10              0.0                 0       0.5000         0.0000         0.5000  90,000   4.7
#   2                3             True        0.003                10              0.01                3       0.3333         0.0556         0.3889  90,000   3.8
#   8                16            False       0.03                 50              0.0                 0       0.5000         0.0000         0.5000  450,000  21.4
#   2                3             True        0.01                 10              0.01                2       0.3460         0.0032         0.3492  90,000   3.8
#   1                4             False       0.003                50              0.0                 1       0.3333         0.0000         0.3333  450,000  16.6
#   1                8             True        0.003                10              0.0                 0       0.5000         0.0000         0.5000  90,000   4.3
# In all: 2,160,000 training steps and 92 CPU seconds.
model:
  cell_size: 1
  hidden: 3
  stay: false
train:
  learning_rate: 0.01
  restarts: 50
  weight_decay: 0.01
tuned_by: depth4-d8383a6fe226c359
