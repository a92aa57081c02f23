kind: method
_target_: peanobench.methods.self_training.SelfTraining
description: One network that labels each next level for itself, and trains on
told_level: false
priors: Inputs of the test levels, without their labels
paradigm: invariance
forms: [word, positions, seq2seq]
min_depth: 1
uses_unlabelled: true

last_level: ${horizon}
examples: 1000
confidence: 0.99
least_kept: 0.5
steps: 600

_schema_:
  last_level: {type: int, range: [1, 10_000]}
  examples: {type: int, range: [1, 1_000_000]}
  confidence: {type: float, range: [0, 1]}
  least_kept: {type: float, range: [0, 1]}
  steps: {type: int, range: [1, 100_000_000]}

search:
  method.confidence: [0.6, 0.9, 0.99]
  method.steps: [200, 600, 2000]
