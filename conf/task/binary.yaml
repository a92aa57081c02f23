kind: task
_target_: peanobench.tasks.binary.Binary
description: The value of a binary number, by its size; the edit rule cannot express its step
group: counting
version: 1
form: positions
horizon: 52
examples: 10000
test_examples: 1000
model: lstm
