"""Prospective learning, with the level as time."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from peanobench import Learner, Run, TrainOptions
from peanobench.data import Floats, Hypothesis, Ints, Levels, State
from peanobench.methods import Erm


@dataclass
class Prospective(Erm):
    """One network that reads an embedding of the level beside each symbol (De Silva et al., 2024).

    For level t, after training on levels up to k, the embeddings are:

        fourier: sin(pi t / i) and cos(pi t / i), for i from 1 to `frequencies`; these suit a cycle
        linear:  t / k, which suits a drift

    Args:
        embedding: `fourier`, `linear` or `both`.
        frequencies: The number of waves.
    """

    embedding: str
    frequencies: int

    def options(self, data: Levels) -> TrainOptions:
        return self._options(depth=max(data))

    @classmethod
    def fit_seeds(cls, runs: Sequence[Run[Self]]) -> list[State]:
        trained = zip(runs, super().fit_seeds(runs), strict=True)
        return [{"depth": max(run.data), "network": weights} for run, weights in trained]

    def hypothesis(self, state: State, level: int | None, learner: Learner) -> Hypothesis:
        # Without a level, the time is the last that it was trained on.
        depth = state["depth"]
        return learner.network(state["network"], self._options(depth), level or depth)

    def _options(self, depth: int) -> TrainOptions:
        return TrainOptions(conditioning=TimeEmbedding(self.embedding, self.frequencies, depth))


@dataclass(frozen=True)
class TimeEmbedding:
    embedding: str
    frequencies: int
    depth: int

    @property
    def width(self) -> int:
        nothing = np.zeros(0, dtype=int)
        return int(self(nothing, nothing).shape[1])

    def __call__(self, inputs: Ints, levels: Ints) -> Floats:
        angles = np.pi * levels[:, None] / np.arange(1, self.frequencies + 1)
        waves, line = [np.sin(angles), np.cos(angles)], [levels[:, None] / self.depth]
        parts = {"fourier": waves, "linear": line, "both": waves + line}[self.embedding]
        return np.hstack(parts, dtype=np.float32)
