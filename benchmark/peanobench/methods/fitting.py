"""From a config to a fitted method: building it, fitting it to each seed, and asking it."""

import pickle
from collections.abc import Mapping
from contextlib import suppress
from copy import deepcopy
from functools import partial
from typing import Any

from lightning.pytorch import LightningModule

from peanobench.config.build import arguments_of, locate
from peanobench.config.effects import overrides_hook
from peanobench.config.hints import hint_functions
from peanobench.config.schema import RunConfig
from peanobench.contract import has_random_answers
from peanobench.data import ByLevel, Hypothesis, Levels, Space, State
from peanobench.errors import BadInput
from peanobench.io.archive import as_stored
from peanobench.method import Method, Run, Successor, call_hook, overrides
from peanobench.methods.inductive import Inductive, OnWeights
from peanobench.methods.lightning import LightningMethod
from peanobench.methods.references import Chance
from peanobench.training.cache import BaseModelCache
from peanobench.training.learner import SeedLearner, Unlabelled
from peanobench.training.network import Network, one_thread, seeded_torch
from peanobench.training.trainer import ModelTrainer
from peanobench.utils import progress, stream


def build_trainer(
    config: RunConfig, space: Space, cache: BaseModelCache | None = None
) -> ModelTrainer:
    given = space, locate(config.model.target), arguments_of(config.model), config.train, cache
    embedding, has_callbacks = config.encoding.embedding, bool(config.callbacks)
    hints = hint_functions(config)
    return ModelTrainer(*given, embedding=embedding, hints=hints, has_callbacks=has_callbacks)


def build_method(config: RunConfig) -> Method:
    """Make a new object of the method. A successor or a LightningModule is put inside one."""
    if not config.examples_by_level():
        # With no examples at all, every method guesses.
        return Chance()
    target, keys = locate(config.method.target), arguments_of(config.method)
    bases = target.__mro__ if isinstance(target, type) else ()
    if (Successor in bases) != ("reads" in keys and "extractor" in keys):
        raise BadInput(f"{target!r}: 'kind: successor' goes with peanobench.Successor, and only so")
    if Successor in bases:
        reads, extractor = keys.pop("reads"), keys.pop("extractor")
        inducer, min_depth = target(**keys), config.method.min_depth
        if reads == "automata":
            return Inductive(extractor=extractor, inducer=inducer, min_depth=min_depth)
        return OnWeights(inducer=inducer, reads=reads, min_depth=min_depth)
    if LightningModule in bases and Method not in bases:
        return LightningMethod(
            partial(target, **keys), overrides_hook(target, "configure_optimizers")
        )
    if not isinstance(method := target(**keys), Method):
        raise BadInput(f"{target!r} must be a peanobench.Method, a Successor or a LightningModule")
    return method


class FittedMethod:
    """A method with the state that it learned from one seed. It has a hypothesis for any level."""

    def __init__(self, method: Method, state: State, learner: SeedLearner) -> None:
        self.method, self.state, self.learner = method, state, learner
        self._given = deepcopy(state)
        self._pickled = pickle.dumps(self._given)

    def at(self, level: int | None) -> Hypothesis:
        return self.method.hypothesis(self._unchanged_state(), level, self.learner)

    def network(self, level: int | None) -> Network[Any] | None:
        """Give the network that answers at `level`, or else one that the method loads to answer."""
        self.learner.loaded = loaded = list[Network[Any]]()
        if isinstance(hypothesis := self.at(level), Network):
            return hypothesis
        return loaded[:level][-1] if loaded else None

    def stages(self) -> Mapping[str, Hypothesis | ByLevel]:
        if not overrides(type(self.method), "stages"):
            return {}
        return dict(call_hook(self.method, "stages", self._unchanged_state(), self.learner))

    def _unchanged_state(self) -> State:
        """Give a copy of the state. It is the same object until the method writes in it."""
        with suppress(Exception):
            if pickle.dumps(self._given) == self._pickled:
                return self._given
        self._given = deepcopy(self.state)
        return self._given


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
    with one_thread():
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


def load(config: RunConfig, space: Space, state: State, seed: int) -> FittedMethod:
    learner = SeedLearner(build_trainer(config, space), seed)
    return FittedMethod(build_method(config), state, learner)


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
