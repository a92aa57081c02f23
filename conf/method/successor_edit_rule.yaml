kind: method
# Its class and its own keys depend on the model's family. They are in conf/successor/.
defaults:
  - override /successor@_global_.method: ${family}

description: A learned rule that edits each level's automaton, or a learned block to append to a stack
told_level: true
priors: One constant step from level to level, in a form designed with test levels in view
paradigm: inductive
forms: [word, positions, grid, seq2seq]
families: [recurrent, attention, blocks]
only_with: {grid: blocks}
min_depth: 2
needs_symbols: true
