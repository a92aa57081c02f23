kind: method
_target_: peanobench.methods.groupdro.GroupDro
description: One network, trained on whichever levels it does worst on
told_level: false
paradigm: invariance
forms: [word, positions, grid, seq2seq]
min_depth: 1

step_size: 0.01

_schema_:
  step_size: {type: float, range: [0, 1000]}

search:
  method.step_size: [0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0]
