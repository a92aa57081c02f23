defaults:
  - /schema/successor@_here_
  - _self_

_target_: peanobench.paradigms.inductive.Inductive
description: A learned rule that edits each level's automaton into the next
paradigm: inductive
forms: [word, positions]
families: [recurrent]
min_depth: 2

extractor:
  _target_: peanobench.extraction.lstar.LStar
  max_queries: 20000
  max_states: 200

inducer:
  _target_: peanobench.successors.edit_rule.inducer.EditRuleInducer
