# @package _global_
# peano tune task=counting method=ewc model=rnn depth=3 train.learning_rate=0.003 train.weight_decay=0.01 'seed=[100,101,102]' tune.trials=8
#
#   method.penalty  failed  held out risk  training risk  score
#   0.01            0       0.3317         0.0000         0.3317  best
#   10000.0         3       1.0000         0.2848         1.2848
#   10.0            3       0.9970         0.0282         1.0252
#   1.0             0       0.6280         0.0000         0.6280
#   0.1             0       0.4413         0.0000         0.4413
#   100.0           3       1.0000         0.1603         1.1603
#   0.001           0       0.3707         0.0000         0.3707
#   1000.0          3       1.0000         0.2617         1.2617
train:
  learning_rate: 0.003
  weight_decay: 0.01
method:
  penalty: 0.01
tuned_by: depth3-c9ea03f658c83e4f
