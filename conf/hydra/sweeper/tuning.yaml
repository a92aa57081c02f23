defaults:
  - planning
  - _self_

_target_: hydra_plugins.peanobench_sweeper.planning.TuningSweeper
params:
  # Apart from the low seeds on which results are reported.
  seed: range(100,103)
