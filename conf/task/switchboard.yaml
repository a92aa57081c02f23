kind: task
_target_: peanobench.tasks.switchboard.Switchboard
description: The bit that a tag asks for; the first four levels teach one tag each
group: forgetting
version: 1
form: word
horizon: 20
examples: 10000
test_examples: 1000
model: lstm
