defaults:
  - /schema/prospective@_here_
  - _self_

_target_: peanobench.paradigms.prospective.Prospective
description: One network that also reads the level, as time
told_level: true
paradigm: prospective
forms: [word, positions, grid, seq2seq]
min_depth: 1

embedding: fourier
# With 25, the waves drown out the input: message passing then does not fit level 3.
frequencies: 4

search:
  method.embedding: [fourier, linear, both]
  method.frequencies: [4, 25]
