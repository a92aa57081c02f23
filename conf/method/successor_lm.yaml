defaults:
  - /schema/successor_lm@_here_
  - _self_

_target_: peanobench.paradigms.inductive.Inductive
description: The paper's language model, which writes the next level's transitions
told_level: true
priors: One constant step from level to level, in a form designed with test levels in view
paradigm: inductive
forms: [word]
families: [recurrent, attention]
min_depth: 2

extractor:
  _target_: peanobench.extraction.lstar.LStar
  max_queries: 20000
  max_states: 200

inducer:
  _target_: peanobench.successors.language_model.inducer.LanguageModelInducer
  cell: gru
  hidden: 64
  dropout: 0.1
  # At the paper's 300, an LSTM has not yet learned the training steps.
  steps: 1000
  batch_size: 32
  learning_rate: 0.01
  weight_decay: 0.01
  # places or names lets it point at a state in its input. Shuffled rules need names.
  pointer: none
  shuffle_rules: false

search:
  method.inducer.learning_rate: [0.003, 0.01]
  method.inducer.dropout: [0.0, 0.1, 0.3]
