# @package _global_
# peano tune task=counting method=finetune model=rnn depth=3 'seed=[100,101,102]' tune.trials=8
#
#   train.learning_rate  train.weight_decay  failed  held out risk  training risk  score
#   0.01                 0.01                0       0.6530         0.0000         0.6530
#   0.03                 0.01                0       1.0000         0.0000         1.0000
#   0.003                0.0                 0       0.3963         0.0000         0.3963
#   0.001                0.0                 0       0.4503         0.0000         0.4503
#   0.03                 0.0                 0       1.0000         0.0000         1.0000
#   0.001                0.01                0       0.5130         0.0000         0.5130
#   0.01                 0.0                 0       0.6550         0.0000         0.6550
#   0.003                0.01                0       0.3350         0.0000         0.3350  best
train:
  learning_rate: 0.003
  weight_decay: 0.01
tuned_by: depth3-0ebd904eafecae46
