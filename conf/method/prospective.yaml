kind: method
_target_: peanobench.methods.prospective.Prospective
description: One network that also reads the level, as time
told_level: true
paradigm: prospective
forms: [word, positions, grid, seq2seq]
min_depth: 1

embedding: fourier
# With 25, the waves drown out the input: message passing then does not fit level 3.
frequencies: 4

_schema_:
  embedding: {type: str, choices: [fourier, linear, both]}
  frequencies: {type: int, range: [1, 256]}

search:
  method.embedding: [fourier, linear, both]
  method.frequencies: [4, 25]

no_effect:
  method.frequencies: {method.embedding: linear}
