defaults:
  - /schema/successor_blocks@_here_
  - _self_

_target_: peanobench.paradigms.on_weights.OnWeights

inducer:
  _target_: peanobench.successors.block.inducer.BlockInducer
  signal: labels
  copy_last: false
  max_steps: ${train.max_steps}
  attempt_steps: ${train.attempt_steps}
  batch_size: ${train.batch_size}
  learning_rate: ${train.learning_rate}
  weight_decay: ${train.weight_decay}
  clip_norm: ${train.clip_norm}
