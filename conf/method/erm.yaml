kind: method
_target_: peanobench.methods.erm.Erm
description: One network, trained on all the training levels pooled
told_level: false
paradigm: invariance
forms: [word, positions, grid, seq2seq]
min_depth: 1
