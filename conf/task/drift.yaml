kind: task
_target_: peanobench.tasks.running_counts.Drift
description: The running count of one symbol, plus the level
group: time
version: 1
form: positions
horizon: 20
examples: 10000
test_examples: 1000
model: lstm
