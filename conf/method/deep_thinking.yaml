kind: method
_target_: peanobench.methods.deep_thinking.DeepThinking
description: One block with tied weights, run for longer on harder levels
told_level: true
priors: One more step for each level
paradigm: invariance
forms: [grid]
families: [blocks]
min_depth: 1

progressive: 0.5

_schema_:
  progressive: {type: float, range: [0, 1]}

search:
  method.progressive: [0.1, 0.5, 0.9]
