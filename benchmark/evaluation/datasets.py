"""A task's training and test sets, each drawn from a stream of its own."""

from dataclasses import dataclass

import numpy as np

from peanobench.core.data import Batch, Levels
from peanobench.core.randomness import stream
from peanobench.core.task import Task


@dataclass(frozen=True)
class Datasets:
    """No seed or method enters the stream of a test set, so they all share it."""

    task: Task
    name: str
    version: int | str
    examples: int
    test_examples: int

    def training(self, seed: int, depth: int) -> Levels:
        return {
            level: self.task.sample(level, self.examples, self._stream("train", seed, level))
            for level in range(1, depth + 1)
        }

    def test(self, level: int) -> Batch:
        return self.task.sample_test(level, self.test_examples, self._stream("test", level))

    def length_control(self, depth: int, horizon: int) -> Batch | None:
        rng = self._stream("length control", depth, horizon)
        return self.task.sample_long(depth, horizon, self.test_examples, rng)

    def _stream(self, *purpose: str | int) -> np.random.Generator:
        return stream(self.name, self.version, *purpose)


def overlap(test: Batch, training: Levels) -> float:
    """The share of test examples whose input occurs in training, at any level."""
    inputs = Batch.join([test, *training.values()]).inputs
    seen = {row.tobytes() for row in inputs[len(test) :]}
    return sum(row.tobytes() in seen for row in inputs[: len(test)]) / len(test)
