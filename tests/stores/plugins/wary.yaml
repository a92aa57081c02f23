kind: method
defaults: [successor_lm, _self_]
extractor:
  _target_: peanobench.extraction.lstar.LStar
  max_states: 77
inducer:
  steps: 3
