kind: task
_target_: peanobench.tasks.dyck1.Dyck1
description: Balanced brackets by nesting depth; test negatives match the positives
group: brackets
version: 1
form: word
horizon: 52
examples: 10000
test_examples: 1000
model: rnn
