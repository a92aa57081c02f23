# @package _global_
# Transformers. They are trained like recurrent models, but one at a time.
train:
  learning_rate: 0.003
