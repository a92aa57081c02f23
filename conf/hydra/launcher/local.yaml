_target_: hydra_plugins.peanobench_sweeper.local.LocalLauncher
# How many jobs run at once. null is all the cores if some seeds cannot be stacked, and otherwise 1.
cores: null
