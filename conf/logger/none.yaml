defaults:
  - /schema/logger@_here_
  - _self_

_target_: peanobench.reporting.logger.NoLogger
