defaults:
  - /schema/method@_here_
  - _self_

_target_: peanobench.methods.inductive.OnWeights

inducer:
  _target_: peanobench.successors.block.BlockSuccessor
  signal: labels
  copy_last: false
  max_steps: ${train.max_steps}
  attempt_steps: ${train.attempt_steps}
  batch_size: ${train.batch_size}
  learning_rate: ${train.learning_rate}
  weight_decay: ${train.weight_decay}
  clip_norm: ${train.clip_norm}
  optimizer: ${train.optimizer}
  schedule: ${train.schedule}
  warmup_steps: ${train.warmup_steps}
  _schema_:
    signal: {type: str, choices: [labels, states]}
    copy_last: {type: bool}
    max_steps: {type: int, range: [0, 100_000_000]}
    attempt_steps: {type: int, range: [1, 100_000_000]}
    batch_size: {type: int, range: [1, 4096]}
    learning_rate: {type: float, range: [0, 1000]}
    weight_decay: {type: float, range: [0, 1000]}
    clip_norm: {type: float, range: [1.0e-9, 1.0e+9]}
    optimizer: {type: str, choices: [adamw, adam, sgd], default: adamw}
    schedule: {type: str, choices: [constant, cosine, linear], default: constant}
    warmup_steps: {type: int, range: [0, 100_000_000], default: 0}
