# streak.yaml
kind: task
_target_: streak.Streak
description: The length of the current winning streak
form: positions
examples: 2000
test_examples: 200
