# What a file with "kind: method" starts from.
defaults:
  - /schema/method@_here_
  - _self_

paradigm: invariance
forms: [word, positions, grid, seq2seq]
min_depth: 1
