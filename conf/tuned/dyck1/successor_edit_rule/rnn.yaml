# @package _global_
# peano tune task=dyck1 method=successor_edit_rule model=rnn depth=3 'model.search={model.hidden:null,train.restarts:null}' 'seed=[100,101,102]' tune.trials=8
#
#   train.learning_rate  train.weight_decay  failed  held out risk  training risk  score   steps   CPU s
#   0.01                 0.01                0       0.0000         0.0000         0.0000  1,700   1.2    best
#   0.03                 0.01                0       0.0000         0.0000         0.0000  1,750   0.8
#   0.003                0.0                 0       0.0000         0.0000         0.0000  4,950   0.9
#   0.001                0.0                 0       0.0000         0.0000         0.0000  13,600  1.2
#   0.03                 0.0                 0       0.0000         0.0000         0.0000  1,450   0.8
#   0.001                0.01                0       0.0000         0.0000         0.0000  13,600  1.2
#   0.01                 0.0                 0       0.0000         0.0000         0.0000  1,750   0.7
#   0.003                0.01                0       0.0000         0.0000         0.0000  4,850   0.9
# In all: 43,650 training steps and 8 CPU seconds.
train:
  learning_rate: 0.01
  weight_decay: 0.01
tuned_by: depth3-fb25abd927e0cabc
