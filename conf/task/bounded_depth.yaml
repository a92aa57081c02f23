kind: task
_target_: peanobench.tasks.bounded_depth.BoundedDepth
description: Balanced brackets, where a word deeper than m is a negative
group: changing_rule
version: 1
form: word
horizon: 52
examples: 10000
test_examples: 1000
model: lstm
