# @package _global_
# peano tune task=counting method=successor model=rnn depth=3 'model.search={model.hidden:null,train.restarts:null}' 'seed=[100,101,102]' tune.trials=8
#
#   train.learning_rate  train.weight_decay  failed  held out risk  training risk  score   steps  CPU s
#   0.01                 0.01                0       0.0000         0.0000         0.0000  3,050  3.1    best
#   0.03                 0.01                0       0.0000         0.0000         0.0000  1,150  2.6
#   0.003                0.0                 0       0.0000         0.0000         0.0000  1,450  2.0
#   0.001                0.0                 0       0.0000         0.0000         0.0000  1,800  1.9
#   0.03                 0.0                 0       0.0000         0.0000         0.0000  1,050  1.8
#   0.001                0.01                0       0.0000         0.0000         0.0000  1,850  2.3
#   0.01                 0.0                 0       0.0000         0.0000         0.0000  2,500  2.3
#   0.003                0.01                0       0.0000         0.0000         0.0000  1,400  2.3
# In all: 14,250 training steps and 18 CPU seconds.
train:
  learning_rate: 0.01
  weight_decay: 0.01
tuned_by: depth3-0ad120b673947ec1
