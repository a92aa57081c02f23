kind: method
_target_: peanobench.methods.inductive.Inductive
description: The paper's language model, which writes the next level's transitions
told_level: true
priors: One constant step from level to level, in a form designed with test levels in view
paradigm: inductive
forms: [word]
families: [recurrent, attention]
min_depth: 2
needs_symbols: true

extractor:
  _target_: peanobench.successors.extraction.LStar
  max_queries: 20000
  max_states: 200
  _schema_:
    max_queries: {type: int, range: [1, 10_000_000]}
    max_states: {type: int, range: [1, 10_000]}

inducer:
  _target_: peanobench.successors.language_model.LanguageModelSuccessor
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
  _schema_:
    cell: {type: str, choices: [rnn, gru, lstm]}
    hidden: {type: int, range: [1, 1024]}
    dropout: {type: float, range: [0, 0.99]}
    steps: {type: int, range: [1, 100_000_000]}
    batch_size: {type: int, range: [1, 4096]}
    learning_rate: {type: float, range: [0, 1000]}
    weight_decay: {type: float, range: [0, 1000]}
    pointer: {type: str, choices: [none, places, names], default: none}
    shuffle_rules: {type: bool, default: false}

search:
  method.inducer.learning_rate: [0.003, 0.01]
  method.inducer.dropout: [0.0, 0.1, 0.3]
