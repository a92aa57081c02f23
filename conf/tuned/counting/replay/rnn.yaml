# @package _global_
# peano tune task=counting method=replay model=rnn depth=3 train.learning_rate=0.003 train.weight_decay=0.01 'seed=[100,101,102]' tune.trials=8
#
#   method.share  failed  held out risk  training risk  score
#   0.5           0       0.4373         0.0000         0.4373
#   0.05          0       0.3733         0.0000         0.3733  best
#   0.2           0       0.3987         0.0000         0.3987
#   0.3           0       0.4080         0.0000         0.4080
#   0.1           0       0.4240         0.0000         0.4240
#   0.75          0       0.5547         0.0000         0.5547
#   0.4           0       0.4497         0.0000         0.4497
#   0.6           0       0.5340         0.0000         0.5340
train:
  learning_rate: 0.003
  weight_decay: 0.01
method:
  share: 0.05
tuned_by: depth3-997dd597b50a0aaf
