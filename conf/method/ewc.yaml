kind: method
_target_: peanobench.methods.ewc.Ewc
description: Finetuning that holds on to the weights that mattered before
told_level: false
paradigm: lifelong
forms: [word, positions, grid, seq2seq]
min_depth: 1

capacity: fixed
resize: 1.5
penalty: 0.01
fisher_examples: 200

_schema_:
  capacity: {choices: [grow, fixed, shrink]}
  resize: {type: float, range: [1, 1024]}
  penalty: {type: float, range: [0, 1.0e+12]}
  fisher_examples: {type: int, range: [1, 1_000_000]}

# The scale of the Fisher information differs a thousandfold between tasks.
search:
  method.penalty: [0.001, 0.01, 0.1, 1.0, 10.0, 100.0, 1000.0, 10000.0]

no_effect:
  method.resize: {method.capacity: fixed}
