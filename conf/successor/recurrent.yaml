defaults:
  - /schema/successor@_here_
  - _self_

_target_: peanobench.paradigms.inductive.Inductive

extractor:
  _target_: peanobench.extraction.lstar.LStar
  max_queries: 20000
  max_states: 200

inducer:
  _target_: peanobench.successors.edit_rule.inducer.EditRuleInducer
