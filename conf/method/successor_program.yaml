kind: method
_target_: peanobench.methods.program.FromProgram
description: A program for each level, and a learned step on its integers
told_level: true
priors: A small language of passes, a stack and registers, designed with the built-in tasks in view; the shortest program is preferred, and its integers change in equal steps
paradigm: inductive
forms: [word, positions, seq2seq]
min_depth: 2
needs_symbols: true

# pooled fits the step to all levels at once. differences fits each level's integers by themselves.
step: both
# true searches on the answers of a network for each level, in place of the labels.
networks: false
# The share of wrong labels, if you know it. null takes task.label_noise, or else estimates it.
noise: null
# The highest estimate that is accepted as noise. With 0, every error counts against a program.
max_noise: 0.15
# The budget of a search, in millions of symbols read.
max_work: 3000
_schema_:
  step: {type: str, choices: [pooled, differences, both]}
  networks: {type: bool}
  noise: {type: float | null, range: [0, 1]}
  max_noise: {type: float, range: [0, 1]}
  max_work: {type: int, range: [1, 1_000_000]}

no_effect:
  model: {method.networks: false}
  train: {method.networks: false}
