# @package _global_
# peano tune task=switchboard method=ewc model=lstm depth=4 train.learning_rate=0.01 train.weight_decay=0.01 'seed=[100,101,102]' tune.trials=8
#
#   method.penalty  failed  held out risk  training risk  score
#   0.01            0       0.4877         0.2379         0.7256
#   10000.0         2       0.4877         0.1134         0.6011  best
#   10.0            0       0.4823         0.2122         0.6946
#   1.0             0       0.4853         0.2342         0.7196
#   0.1             0       0.4927         0.2429         0.7356
#   100.0           0       0.4910         0.2950         0.7860
#   0.001           0       0.4890         0.2522         0.7412
#   1000.0          1       0.4923         0.2088         0.7011
train:
  learning_rate: 0.01
  weight_decay: 0.01
method:
  penalty: 10000.0
tuned_by: depth4-2271868fa0df514c
