defaults:
  - /schema/method@_here_
  - _self_

_target_: peanobench.methods.inductive.Inductive

extractor:
  _target_: peanobench.successors.extraction.LStar
  max_queries: 20000
  max_states: 200
  _schema_:
    max_queries: {type: int, range: [1, 10_000_000]}
    max_states: {type: int, range: [1, 10_000]}

inducer:
  _target_: peanobench.successors.edit_rule.successor.EditRuleSuccessor
  _schema_: {}
