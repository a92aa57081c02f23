defaults:
  - successor
  - _self_
  - override /model@_global_.model: lstm

extractor:
  max_states: 77
