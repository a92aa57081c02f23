# @package _global_
# peano tune task=dyck2 method=erm model=stack_rnn depth=4 'seed=[100,101,102]' tune.trials=8
#
#   model.cell_size  model.hidden  model.stay  train.learning_rate  train.restarts  train.weight_decay  failed  held out risk  training risk  score   steps    CPU s
#   1                3             False       0.01                 50              0.01                3       0.2943         0.0597         0.3540  450,000  47.8
#   8                4             False       0.01                 50              0.01                3       0.0970         0.0337         0.1307  450,000  49.5   best
#   1                8             True        0.03                 10              0.0                 3       0.4163         0.0471         0.4634  90,000   10.0
#   2                3             True        0.003                10              0.01                3       0.2820         0.0906         0.3726  90,000   10.2
#   8                16            False       0.03                 50              0.0                 3       0.3277         0.0777         0.4053  450,000  49.7
#   2                3             True        0.01                 10              0.01                3       0.3493         0.1620         0.5113  90,000   10.6
#   1                4             False       0.003                50              0.0                 3       0.3420         0.0424         0.3844  450,000  47.3
#   1                8             True        0.003                10              0.0                 3       0.2773         0.0181         0.2954  90,000   9.9
# In all: 2,160,000 training steps and 235 CPU seconds.
model:
  cell_size: 8
  hidden: 4
  stay: false
train:
  learning_rate: 0.01
  restarts: 50
  weight_decay: 0.01
tuned_by: depth4-7f30fdb2ad608324
