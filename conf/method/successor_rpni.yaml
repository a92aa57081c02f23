kind: method
_target_: peanobench.methods.rpni.InductiveRpni
description: The same rule, on automata that RPNI learns from the data; it uses no network
told_level: true
priors: One constant step from level to level, in a form designed with test levels in view
paradigm: inductive
forms: [word, positions]
families: [recurrent]
min_depth: 2
needs_symbols: true

inducer:
  _target_: peanobench.successors.edit_rule.successor.EditRuleSuccessor
  _schema_: {}

# It trains no network.
no_effect:
  model: always
  train: always
