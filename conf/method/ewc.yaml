defaults:
  - /schema/ewc@_here_
  - _self_

_target_: peanobench.paradigms.lifelong.ewc.Ewc
description: Finetuning that holds on to the weights that mattered before
told_level: false
paradigm: lifelong
forms: [word, positions, grid, seq2seq]
min_depth: 1

capacity: fixed
resize: 1.5
penalty: 0.01
fisher_examples: 200

# The scale of the Fisher information differs a thousandfold between tasks.
search:
  method.penalty: [0.001, 0.01, 0.1, 1.0, 10.0, 100.0, 1000.0, 10000.0]
