kind: task
_target_: peanobench.tasks.dyck2.Dyck2
description: Two kinds of balanced brackets by nesting depth; the automaton doubles each level
group: brackets
version: 1
form: word
horizon: 20
examples: 10000
test_examples: 1000
model: lstm
