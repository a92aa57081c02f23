# What a file with "kind: successor" starts from.
defaults:
  - /schema/method@_here_
  - _self_

told_level: true
paradigm: inductive
forms: [word, positions, seq2seq]
families: [recurrent, attention]
min_depth: 2

reads: automata
extractor:
  _target_: peanobench.successors.extraction.LStar
  max_queries: 20000
  max_states: 200
  _schema_:
    max_queries: {type: int, range: [1, 10_000_000]}
    max_states: {type: int, range: [1, 10_000]}

_schema_:
  reads: {type: str, choices: [automata, weights, networks]}
