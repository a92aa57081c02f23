# What a plugin with "kind: successor" starts from.
defaults:
  - /schema/own_successor@_here_
  - _self_

told_level: true
paradigm: inductive
forms: [word, positions, seq2seq]
families: [recurrent, attention]
min_depth: 2

reads: automata
extractor:
  _target_: peanobench.extraction.lstar.LStar
  max_queries: 20000
  max_states: 200
