"""The inductive paradigm on weights: each level's network is trained on from the one before."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from peanobench.core.data import Levels, Space
from peanobench.core.progress import progress
from peanobench.core.protocols import Hypothesis, Lesson, Outcome, Solution, State
from peanobench.learners.network import Network, NetworkLearner
from peanobench.paradigms.levels import over_levels

log = logging.getLogger(__name__)


class NetworkSuccessor(Protocol):
    def __call__(self, model: Network[Any], times: int | None) -> Hypothesis:
        """The model `times` levels further on; for None, as far as each input needs."""

    def state(self) -> State: ...


class NetworkInducer(Protocol):
    def fit(
        self, space: Space, models: Sequence[Network[Any]], data: Levels, seed: int
    ) -> Outcome[NetworkSuccessor]: ...

    def load(
        self, space: Space, state: State, models: Sequence[Network[Any]]
    ) -> NetworkSuccessor: ...


@dataclass(frozen=True)
class OnWeights:
    """The inducer also gets up to `snapshots` further fits of each level, from its training."""

    learner: NetworkLearner
    inducer: NetworkInducer
    snapshots: int = 0

    def fit(self, space: Space, data: Mapping[int, Levels]) -> dict[int, Outcome[Solution]]:
        trained: dict[int, dict[int, Outcome[State]]] = {seed: {} for seed in data}
        starts: dict[int, State | None] = dict.fromkeys(data)
        for level in next(iter(data.values())):
            log.info("training on level %d", level)
            lessons = [
                Lesson(seed, {level: data[seed][level]}, starts[seed], self.snapshots)
                for seed in data
            ]
            for seed, outcome in zip(data, self.learner.fit(space, lessons), strict=True):
                trained[seed][level], starts[seed] = outcome, outcome.value
        log.info("learning the successor")
        return {
            seed: self._induce(space, data[seed], trained[seed], seed)
            for seed in progress(data, "successors", "seed")
        }

    def load(self, space: Space, state: State) -> Solution:
        networks = [self.learner.load(space, weights) for weights in state["networks"]]
        return Succession(networks, self.inducer.load(space, state["successor"], networks), state)

    def _induce(
        self, space: Space, data: Levels, trained: dict[int, Outcome[State]], seed: int
    ) -> Outcome[Solution]:
        """Networks that did not quite fit still have a step between them, so go on regardless."""
        models = [
            Network(self.learner.load(space, each.value).module, space, each.snapshots)
            for each in trained.values()
        ]
        base, induced = over_levels(trained), self.inducer.fit(space, models, data, seed)
        networks = [each.value for each in trained.values()]
        first_failed = base if base.failed_stage else induced
        return Outcome(
            self.load(space, {"networks": networks, "successor": induced.value.state()}),
            first_failed.failed_stage,
            first_failed.reason,
            {"base_model": base.report, "successor": induced.report},
            base.steps,
            base.curves | {f"successor/{name}": curve for name, curve in induced.curves.items()},
        )


@dataclass(frozen=True)
class Succession:
    networks: list[Network[Any]]
    successor: NetworkSuccessor
    stored: State

    def at(self, level: int | None) -> Hypothesis:
        depth = len(self.networks)
        if level is not None and level <= depth:
            return self.networks[level - 1]
        return self.successor(self.networks[-1], None if level is None else level - depth)

    def stages(self) -> dict[str, Hypothesis]:
        return {"base_model": self.networks[-1]}

    def state(self) -> State:
        return self.stored
