defaults:
  - /schema/wandb@_here_
  - _self_

_target_: peanobench.reporting.wandb_logger.WandbLogger
mode: offline
project: peanobench
entity: null
