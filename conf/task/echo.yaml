kind: task
_target_: peanobench.tasks.copying.Echo
description: The letter m places back
group: changing_rule
version: 1
form: positions
horizon: 20
examples: 10000
test_examples: 1000
model: lstm
