_target_: hydra_plugins.peanobench_sweeper.planning.PlanningSweeper
# A job's records are written when all its seeds are done, so this bounds what a kill can cost.
seeds_per_job: 20
# Overrides to sweep over, as an experiment gives them. The command line wins.
params: {}
# Further grids, each as its changes to `params`. Here the command line only selects.
also: []
