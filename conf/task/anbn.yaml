kind: task
_target_: peanobench.tasks.anbn.Anbn
description: Some a and then as many b
group: counting
version: 1
form: word
horizon: 52
examples: 10000
test_examples: 1000
model: lstm
