# @package _global_
# peano tune task=counting method=replay model=rnn depth=3 train.learning_rate=0.003 train.weight_decay=0.0 'seed=[100,101,102]' tune.trials=8
#
#   method.share  held out risk  training risk  score
#   0.5           0.3600         0.0000         0.3600
#   0.05          0.3630         0.0000         0.3630
#   0.2           0.4040         0.0000         0.4040
#   0.3           0.4027         0.0000         0.4027
#   0.1           0.3477         0.0000         0.3477  best
#   0.75          0.5430         0.0000         0.5430
#   0.4           0.4977         0.0000         0.4977
#   0.6           0.4987         0.0000         0.4987
train:
  learning_rate: 0.003
  weight_decay: 0.0
method:
  share: 0.1
tuned_by: depth3-e4e530430f1ccbab
