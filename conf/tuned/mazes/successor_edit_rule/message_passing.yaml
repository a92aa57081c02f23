# @package _global_
# peano tune task=mazes method=successor_edit_rule model=message_passing depth=3 'model.search={model.hidden:null,train.restarts:null}' 'seed=[100,101,102]' tune.trials=8
#
#   train.learning_rate  train.weight_decay  failed  held out risk  training risk  score   steps  CPU s
#   0.01                 0.01                0       0.0000         0.0000         0.0000  1,800  16.1   best
#   0.04                 0.01                1       0.3333         0.1667         0.5000  3,300  33.6
#   0.01                 0.0                 0       0.0000         0.0000         0.0000  1,800  17.9
#   0.02                 0.1                 0       0.0000         0.0000         0.0000  1,800  14.8
#   0.005                0.0                 1       0.0000         0.0000         0.0000  2,100  26.3
#   0.02                 0.01                0       0.0000         0.0000         0.0000  2,100  20.3
#   0.04                 0.1                 0       0.0000         0.0000         0.0000  2,100  20.2
#   0.005                0.01                1       0.0000         0.0000         0.0000  2,100  31.8
# In all: 17,100 training steps and 181 CPU seconds.
train:
  learning_rate: 0.01
  weight_decay: 0.01
tuned_by: depth3-c65ad478e179404a
