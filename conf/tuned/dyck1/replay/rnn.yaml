# @package _global_
# peano tune task=dyck1 method=replay model=rnn depth=3 train.learning_rate=0.01 train.weight_decay=0.01 'seed=[100,101,102]' tune.trials=8
#
#   method.share  failed  held out risk  training risk  score
#   0.5           0       0.4843         0.0000         0.4843
#   0.05          0       0.5000         0.0000         0.5000
#   0.2           0       0.4947         0.0000         0.4947
#   0.3           0       0.4970         0.0000         0.4970
#   0.1           0       0.4227         0.0000         0.4227  best
#   0.75          0       0.4907         0.0000         0.4907
#   0.4           0       0.4923         0.0000         0.4923
#   0.6           0       0.4990         0.0000         0.4990
train:
  learning_rate: 0.01
  weight_decay: 0.01
method:
  share: 0.1
tuned_by: depth3-8a70ae1d6d0a092c
