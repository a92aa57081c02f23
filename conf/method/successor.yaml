kind: method
# Its extractor and its inducer depend on the model's family. They are in conf/successor/.
defaults:
  - override /successor@_global_.method: ${family}

_target_: peanobench.methods.best_successor.BestSuccessor
description: The edit rule or a program, whichever the training levels speak for; on grids, a learned block
told_level: true
priors: One constant step from level to level, or a short program, in forms designed with test levels in view
paradigm: inductive
forms: [word, positions, grid, seq2seq]
families: [recurrent, attention, blocks]
only_with: {grid: blocks}
min_depth: 2
needs_symbols: true

# false is successor_edit_rule, under the ids that release 0.1.0 gave to successor.
programs: true
# The share of wrong labels, if you know it. null takes task.label_noise, or else estimates it.
noise: null
# The highest estimate that is accepted as noise. With 0, every error counts against a program.
max_noise: 0.15
# The budget of a search, in millions of symbols read.
max_work: 3000
_schema_:
  programs: {type: bool, default: false}
  noise: {type: float | null, range: [0, 1], default: null}
  max_noise: {type: float, range: [0, 1], default: 0.15}
  max_work: {type: int, range: [1, 1_000_000], default: 3000}
