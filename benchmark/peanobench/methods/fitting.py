"""Fitting the method of a config to each seed."""

from collections.abc import Mapping
from copy import deepcopy

from peanobench.config.build import locate
from peanobench.config.schema import RunConfig
from peanobench.contract import has_random_answers
from peanobench.data import Levels, Space, State
from peanobench.io.archive import as_stored
from peanobench.method import Method, Run, call_hook, overrides
from peanobench.methods.loading import FittedMethod, build_method, build_trainer
from peanobench.training.layers import allowing_kernel
from peanobench.training.learner import SeedLearner, Unlabelled
from peanobench.training.network import seeded_torch
from peanobench.training.trainer import ModelTrainer
from peanobench.utils import one_thread, progress, stream


def fit(
    config: RunConfig,
    trainer: ModelTrainer,
    data: Mapping[int, Levels],
    unlabelled: Unlabelled | None = None,
) -> dict[int, FittedMethod]:
    """Fit the method to the data of each seed.

    Each result has a new object of the method and a stored copy of the state. So it is scored just
    as it will be used when it is loaded from the store.
    """
    given, noise = unlabelled if config.method.uses_unlabelled else None, config.task.label_noise
    # Copies, as a method may write in its data.
    runs = [
        Run(build_method(config), deepcopy(own), SeedLearner(trainer, seed, given, noise))
        for seed, own in data.items()
    ]
    with one_thread(), allowing_kernel(config.train.kernel):
        if overrides(type(runs[0].method), "fit_seeds", shortcut_for="fit"):
            states = call_hook(runs[0].method, "fit_seeds", runs)
        else:
            states = list(map(_fit_one, progress(runs, "fit", "seed")))
    fitted = {}
    for run, state in zip(runs, states, strict=True):
        assert isinstance(run.learner, SeedLearner)
        # A loaded model has no task to draw from.
        run.learner.end_fit()
        fitted[run.learner.seed] = FittedMethod(build_method(config), as_stored(state), run.learner)
    return fitted


def _fit_one(run: Run[Method]) -> State:
    with seeded_torch(stream("own method", run.learner.seed)):
        return run.method.fit(run.data, run.learner)


def own_levels(config: RunConfig) -> list[int]:
    """The levels that the method asks to be trained and scored on, if it is one that asks."""
    method = build_method(config)
    if not overrides(type(method), "training_levels"):
        return []
    levels = call_hook(method, "training_levels", config.depth, config.horizon)
    if levels and config.method.is_ranked:
        raise ValueError("a method that trains on test levels must have the paradigm reference")
    return list(levels or [])


def answers_at_random(config: RunConfig) -> bool:
    """Tell whether the method, the successor or the model declares that its answers are random."""
    classes = locate(config.method.target), locate(config.model.target)
    return has_random_answers(build_method(config), *classes)


def batches_seeds(config: RunConfig, space: Space) -> bool:
    """Tell whether many seeds are quicker in one job than in one job each."""
    method = type(build_method(config))
    together = overrides(method, "fit_seeds", shortcut_for="fit")
    return together and build_trainer(config, space).batches_seeds
