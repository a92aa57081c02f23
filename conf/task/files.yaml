kind: task
defaults:
  - /schema/files@_here_
  - _self_

_target_: peanobench.tasks.files.Files
description: Your own data, from task.path
path: null
# word, positions or seq2seq, where the files leave that open.
read_as: null
# These three come from the data.
version: null
form: null
horizon: null
# At most.
examples: 1000000
test_examples: 1000000
model: lstm
