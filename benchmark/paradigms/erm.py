"""Empirical risk minimisation: one network, trained on all the levels pooled."""

from collections.abc import Mapping
from dataclasses import dataclass

from peanobench.core.data import Levels, Space
from peanobench.core.protocols import Hypothesis, Learner, Lesson, Outcome, Solution, State


@dataclass(frozen=True)
class Erm:
    learner: Learner

    def fit(self, space: Space, data: Mapping[int, Levels]) -> dict[int, Outcome[Solution]]:
        trained = self.learner.fit(space, [self.lesson(seed, data[seed]) for seed in data])
        return {
            seed: outcome.of(self.load(space, outcome.value))
            for seed, outcome in zip(data, trained, strict=True)
        }

    def lesson(self, seed: int, data: Levels) -> Lesson:
        return Lesson(seed, data)

    def load(self, space: Space, state: State) -> Solution:
        return OneModel(self.learner.load(space, state), state)


@dataclass(frozen=True)
class OneModel:
    """The solution of the invariance paradigm: the same model at every level."""

    model: Hypothesis
    weights: State

    def at(self, level: int | None) -> Hypothesis:
        return self.model

    def stages(self) -> dict[str, Hypothesis]:
        return {}

    def state(self) -> State:
        return self.weights
