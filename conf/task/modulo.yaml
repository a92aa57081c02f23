kind: task
_target_: peanobench.tasks.running_counts.Modulo
description: The running count of one symbol, modulo m + 1
group: changing_rule
version: 1
form: positions
horizon: 52
examples: 10000
test_examples: 1000
model: lstm
