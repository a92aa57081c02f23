"""The slow start that most commands share. `warm_start` does it once, before it forks."""

import gc
from importlib import import_module

from hydra.core.plugins import Plugins
from numba.core.registry import cpu_target

OURS = "cli.sweeps", "cli.ranking", "cli.records", "sweep.job", "training.backends.compiled"
OURS += "models.recurrent", "successors.extraction", "methods.best_successor"

for name in "joblib", "pandas", *(f"peanobench.{each}" for each in OURS):
    import_module(name)
Plugins.instance()
# Numba does this before it loads its first function from the cache.
cpu_target.target_context.refresh()
# Collecting garbage among what a fork inherits would copy most of its pages.
gc.freeze()
