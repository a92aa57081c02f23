"""Prospective learning (De Silva et al.): one network that also reads the time, here the level."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from peanobench.core.data import Floats, Ints, Levels, Space
from peanobench.core.protocols import Hypothesis, Lesson, Outcome, Shape, Solution, State
from peanobench.learners.network import Network, NetworkLearner


@dataclass(frozen=True)
class Prospective:
    learner: NetworkLearner
    embedding: str
    frequencies: int

    def fit(self, space: Space, data: Mapping[int, Levels]) -> dict[int, Outcome[Solution]]:
        depth = max(next(iter(data.values())))
        clock = Clock(self.embedding, self.frequencies, depth)
        lessons = [Lesson(seed, data[seed], shape=clock.shape, context=clock) for seed in data]
        return {
            seed: outcome.of(self.load(space, {"depth": depth, "network": outcome.value}))
            for seed, outcome in zip(data, self.learner.fit(space, lessons), strict=True)
        }

    def load(self, space: Space, state: State) -> Solution:
        clock = Clock(self.embedding, self.frequencies, state["depth"])
        return InTime(self.learner.load(space, state["network"], clock.shape), clock, state)


@dataclass(frozen=True)
class Clock:
    """A level as context. Waves of periods 2, 4, 6, ... suit a cycle; level / k suits a drift."""

    embedding: str
    frequencies: int
    depth: int

    def __call__(self, inputs: Ints, levels: Ints) -> Floats:
        angles = np.pi * levels[:, None] / np.arange(1, self.frequencies + 1)
        waves, line = [np.sin(angles), np.cos(angles)], [levels[:, None] / self.depth]
        parts = {"fourier": waves, "linear": line, "both": waves + line}[self.embedding]
        return np.hstack(parts, dtype=np.float32)

    @property
    def shape(self) -> Shape:
        nothing = np.zeros(0, dtype=int)
        return Shape(context=self(nothing, nothing).shape[1])


@dataclass(frozen=True)
class InTime:
    """Without a level, the time is the last that it was trained on."""

    network: Network[Any]
    clock: Clock
    stored: State

    def at(self, level: int | None) -> Hypothesis:
        return self.network.given(self.clock, level or self.clock.depth)

    def stages(self) -> dict[str, Hypothesis]:
        return {}

    def state(self) -> State:
        return self.stored
