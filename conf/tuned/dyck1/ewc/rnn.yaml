# @package _global_
# peano tune task=dyck1 method=ewc model=rnn depth=3 train.learning_rate=0.01 train.weight_decay=0.01 'seed=[100,101,102]' tune.trials=8
#
#   method.penalty  failed  held out risk  training risk  score
#   0.01            0       0.5000         0.0000         0.5000  best
#   10000.0         3       0.4753         0.2292         0.7045
#   10.0            0       0.5000         0.0000         0.5000
#   1.0             0       0.5000         0.0000         0.5000
#   0.1             0       0.5000         0.0000         0.5000
#   100.0           2       0.5000         0.0010         0.5010
#   0.001           0       0.5000         0.0000         0.5000
#   1000.0          3       0.4630         0.1948         0.6578
train:
  learning_rate: 0.01
  weight_decay: 0.01
method:
  penalty: 0.01
tuned_by: depth3-e50dbd5c7a9de5ec
