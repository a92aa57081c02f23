"""Making the method of a config, and asking it for hypotheses once it has a state.

Torch takes seconds to import, and automata and programs answer without it. So nothing here imports
it before a network is wanted.
"""

import pickle
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, nullcontext, suppress
from copy import deepcopy
from functools import partial
from typing import TYPE_CHECKING, Any, cast

from peanobench import training
from peanobench.config.build import arguments_of, locate
from peanobench.config.effects import overrides_hook
from peanobench.config.hints import hint_functions
from peanobench.config.plugins import check_imports
from peanobench.config.schema import KERNEL_VERSION, RunConfig
from peanobench.data import ByLevel, Hypothesis, Space, State
from peanobench.errors import BadInput
from peanobench.method import Method, Successor, call_hook, overrides
from peanobench.methods.inductive import Inductive, OnWeights
from peanobench.methods.references import Chance

if TYPE_CHECKING:
    from peanobench.training import Network
    from peanobench.training.cache import BaseModelCache
    from peanobench.training.learner import SeedLearner
    from peanobench.training.trainer import ModelTrainer

InView = Callable[[], AbstractContextManager[Any]]


def build_trainer(
    config: RunConfig,
    space: Space,
    cache: "BaseModelCache | None" = None,
    kernel_version: int = KERNEL_VERSION,
) -> "ModelTrainer":
    from peanobench.training.trainer import ModelTrainer

    given = space, locate(config.model.target), arguments_of(config.model), config.train, cache
    embedding, has_callbacks = config.encoding.embedding, bool(config.callbacks)
    return ModelTrainer(
        *given,
        embedding=embedding,
        hints=hint_functions(config),
        has_callbacks=has_callbacks,
        kernel_version=kernel_version,
    )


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
    if Method not in bases:
        from lightning.pytorch import LightningModule

        from peanobench.methods.lightning import LightningMethod

        if LightningModule in bases:
            has_optimizer = overrides_hook(target, "configure_optimizers")
            return LightningMethod(partial(target, **keys), has_optimizer)
    if not isinstance(method := target(**keys), Method):
        raise BadInput(f"{target!r} must be a peanobench.Method, a Successor or a LightningModule")
    return method


class FittedMethod:
    """A method with the state that it learned from one seed. It has a hypothesis for any level."""

    def __init__(self, method: Method, state: State, learner: "SeedLearner") -> None:
        self.method, self.state, self.learner = method, state, learner
        self._given = deepcopy(state)
        self._pickled = pickle.dumps(self._given)

    def at(self, level: int | None) -> Hypothesis:
        return self.method.hypothesis(self._unchanged_state(), level, self.learner)

    def network(self, level: int | None) -> "Network[Any] | None":
        """Give the network that answers at `level`, or else one that the method came from."""
        loaded = self.learner.collect_networks()
        if isinstance(hypothesis := self.at(level), training.Network):
            return hypothesis
        if not loaded:
            self.stages()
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


def load(
    config: RunConfig,
    space: Space,
    state: State,
    record: Mapping[str, Any],
    in_view: InView = nullcontext,
) -> FittedMethod:
    """Open the stored model of a record. Inside `in_view()`, its plugins can be imported."""
    learner = cast("SeedLearner", _LateLearner(config, space, record, in_view))
    return FittedMethod(build_method(config), state, learner)


class _LateLearner:
    """Stands for a stored model's learner, which it makes when more than its data are asked for."""

    def __init__(
        self, config: RunConfig, space: Space, record: Mapping[str, Any], in_view: InView
    ) -> None:
        self.space, self.seed, self.label_noise = space, record["seed"], 0.0
        self._config, self._in_view = config, in_view
        self._kernel_version = record.get("kernel_version", 1)
        self._made: SeedLearner | None = None

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(self._learner(), name)

    def _learner(self) -> "SeedLearner":
        from peanobench.training.learner import SeedLearner

        if self._made is None:
            with self._in_view():
                model = self._config.model
                check_imports(("model", model.name), model.node())
                trainer = build_trainer(self._config, self.space, None, self._kernel_version)
                self._made = SeedLearner(trainer, self.seed)
        return self._made
