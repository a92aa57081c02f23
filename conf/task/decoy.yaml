kind: task
_target_: peanobench.tasks.decoy.Decoy
description: One rule for every level, beside an easier cue that changes with the level
group: false_cue
version: 1
form: word
horizon: 20
examples: 10000
test_examples: 1000
model: lstm
