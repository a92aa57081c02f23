kind: task
defaults:
  - /schema/files@_here_
  - _self_

_target_: peanobench.tasks.files.Files
description: Your own data, from task.path
group: own_data
path: null
# word, positions or seq2seq, where the files leave that open.
read_as: null
# What orders the rows: length, a column, or a function as FILE.py:NAME or MODULE:NAME.
# null takes the levels that the files give, or else length.
levels: null
# How many levels to make, or the highest value of each, or the names of the levels in order.
bands: null
# Your own split: a column that says train or test, or the file or folder with the test rows.
split: null
test_path: null
# Without one, this share of a training level's inputs is kept for testing. 0 trains on every row.
held_out: 0.1
# A list of the labels, with the one that rejects first, or numerals. null finds them.
labels: null
# true says that rare symbols, labels and levels are meant.
allow_rare: false
# What it means if one input has two labels at one level: an error, or noise. Noisy rows are kept.
conflicts: error
# These three come from the data.
version: null
form: null
horizon: null
# At most.
examples: 1000000
test_examples: 1000000
model: lstm

_schema_:
  levels: {type: str | null, default: null}
  bands: {default: null}
  split: {type: str | null, default: null}
  test_path: {type: str | null, default: null}
  held_out: {type: float, default: 0.1}
  labels: {default: null}
  allow_rare: {type: bool, default: false}
  conflicts: {type: str, choices: [error, noise], default: error}
