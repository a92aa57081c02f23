# @package _global_
# peano tune task=counting method=successor_edit_rule model=rnn depth=3 'model.search={model.hidden:null,train.restarts:null}' 'seed=[100,101,102]' tune.trials=8
#
#   train.learning_rate  train.weight_decay  failed  held out risk  training risk  score   steps  CPU s
#   0.01                 0.01                0       0.0000         0.0000         0.0000  3,050  0.9    best
#   0.03                 0.01                0       0.0000         0.0000         0.0000  1,150  0.5
#   0.003                0.0                 0       0.0000         0.0000         0.0000  1,450  0.6
#   0.001                0.0                 0       0.0000         0.0000         0.0000  1,800  0.6
#   0.03                 0.0                 0       0.0000         0.0000         0.0000  1,050  0.7
#   0.001                0.01                0       0.0000         0.0000         0.0000  1,850  0.8
#   0.01                 0.0                 0       0.0000         0.0000         0.0000  2,500  0.8
#   0.003                0.01                0       0.0000         0.0000         0.0000  1,400  0.7
# In all: 14,250 training steps and 6 CPU seconds.
train:
  learning_rate: 0.01
  weight_decay: 0.01
tuned_by: depth3-d0068f9a19118c5a
