kind: method
_target_: peanobench.methods.program.FromProgram
description: The shortest program that fits all the training levels; it uses no network
told_level: false
priors: A small language of passes, a stack and registers, designed with the built-in tasks in view; the shortest program is preferred
paradigm: invariance
forms: [word, positions, seq2seq]
needs_symbols: true

# The share of wrong labels, if you know it. null takes task.label_noise, or else estimates it.
noise: null
# The highest estimate that is accepted as noise. With 0, every error counts against a program.
max_noise: 0.15
# The budget of a search, in millions of symbols read.
max_work: 3000
_schema_:
  noise: {type: float | null, range: [0, 1]}
  max_noise: {type: float, range: [0, 1]}
  max_work: {type: int, range: [1, 1_000_000]}

no_effect:
  model: always
  train: always
