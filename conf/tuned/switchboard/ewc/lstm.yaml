# @package _global_
# peano tune task=switchboard method=ewc model=lstm depth=4 train.learning_rate=0.01 train.weight_decay=0.01 'method.search={method.penalty:[100.0,1000.0,10000.0,100000.0,1000000.0,10000000.0,100000000.0]}' 'seed=[100,101,102]' tune.trials=8
#
#   method.penalty  failed  held out risk  training risk  score
#   0.01            0       0.4877         0.2379         0.7256
#   10000000.0      3       0.4690         0.1518         0.6208
#   1000000.0       3       0.4673         0.0470         0.5143  best
#   10000.0         2       0.4877         0.1134         0.6011
#   100000.0        3       0.4760         0.0943         0.5703
#   1000.0          1       0.4923         0.2088         0.7011
#   100.0           0       0.4910         0.2950         0.7860
#   100000000.0     3       0.4690         0.1790         0.6480
train:
  learning_rate: 0.01
  weight_decay: 0.01
method:
  search:
    method.penalty:
    - 100.0
    - 1000.0
    - 10000.0
    - 100000.0
    - 1000000.0
    - 10000000.0
    - 100000000.0
  penalty: 1000000.0
tuned_by: depth4-01652f13fd176140
