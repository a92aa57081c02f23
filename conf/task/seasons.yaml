kind: task
_target_: peanobench.tasks.seasons.Seasons
description: The first bit of a word, flipped at odd levels
group: time
version: 1
form: word
horizon: 52
examples: 10000
test_examples: 1000
model: lstm

# The bit is flipped in the second half of each period.
period: 2

_schema_:
  period: {type: int, range: [2, 12]}
