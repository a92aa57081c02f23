# @package _global_
# peano tune task=dyck1 method=successor model=rnn depth=3 'model.search={model.hidden:null,train.restarts:null}' 'seed=[100,101,102]' tune.trials=8
#
#   train.learning_rate  train.weight_decay  failed  held out risk  training risk  score   steps   CPU s
#   0.01                 0.01                0       0.0000         0.0000         0.0000  1,700   3.9    best
#   0.03                 0.01                0       0.0000         0.0000         0.0000  1,750   4.1
#   0.003                0.0                 0       0.0000         0.0000         0.0000  4,950   3.1
#   0.001                0.0                 0       0.0000         0.0000         0.0000  13,600  3.6
#   0.03                 0.0                 0       0.0000         0.0000         0.0000  1,450   2.6
#   0.001                0.01                0       0.0000         0.0000         0.0000  13,600  3.4
#   0.01                 0.0                 0       0.0000         0.0000         0.0000  1,750   3.5
#   0.003                0.01                0       0.0000         0.0000         0.0000  4,850   3.5
# In all: 43,650 training steps and 28 CPU seconds.
train:
  learning_rate: 0.01
  weight_decay: 0.01
tuned_by: depth3-3b3b0e6558b8d41e
