kind: method
_target_: peanobench.methods.inductive.OnWeights
description: One low-rank change of a network's weights, applied once for each level
told_level: true
priors: One constant step from level to level, in a form designed with test levels in view
paradigm: inductive
forms: [word, positions, seq2seq]
families: [recurrent, attention]
min_depth: 2

snapshots: 8

inducer:
  _target_: peanobench.successors.adapter.AdapterSuccessor
  rank: 4
  adaptive: true
  label_share: 0.5
  steps: 2000
  batch_size: 32
  learning_rate: 0.01
  weight_decay: 0.0
  _schema_:
    rank: {type: int, range: [1, 1024]}
    adaptive: {type: bool}
    label_share: {type: float, range: [0, 1]}
    steps: {type: int, range: [1, 100_000_000]}
    batch_size: {type: int, range: [1, 4096]}
    learning_rate: {type: float, range: [0, 1000]}
    weight_decay: {type: float, range: [0, 1000]}

_schema_:
  snapshots: {type: int, range: [0, 1000]}

search:
  method.inducer.rank: [1, 4, 16]
  method.inducer.label_share: [0.5, 1.0]
  method.inducer.learning_rate: [0.003, 0.01]
