# @package _global_
# For a model that overrides this group to be trained as the transformer is.
train:
  learning_rate: 0.003
