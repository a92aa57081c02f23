"""A task's training and test sets, each drawn from a stream of its own."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from peanobench.core.data import Batch, Levels, Space, subset
from peanobench.core.randomness import stream
from peanobench.core.task import Task, sample_unseen
from peanobench.evaluation.slots import bare_words

Recall = Callable[[Hashable, Callable[[], Batch]], Batch]
"""From what a set is for, and how to draw it, to the set."""


@dataclass(frozen=True)
class Datasets:
    """No seed or method enters the stream of a test set, so they all share it."""

    task: Task
    name: str
    version: int | str
    examples: int
    test_examples: int
    recall: Recall | None = None

    def training(self, seed: int, depth: int) -> Levels:
        return self.training_sets(seed, dict.fromkeys(range(1, depth + 1), self.examples))

    def training_sets(self, seed: int, sizes: Mapping[int, int]) -> Levels:
        return {level: self._kept(self._train, seed, level, size) for level, size in sizes.items()}

    def test(self, level: int, trained_on: bool = True) -> Batch:
        return self._kept(self._test, level, trained_on)

    def length_control(self, depth: int, horizon: int) -> Batch | None:
        rng = self._stream("length control", depth, horizon)
        return self.task.sample_long(depth, horizon, self.test_examples, rng)

    def _train(self, seed: int, level: int, size: int) -> Batch:
        """A smaller set is part of every larger one, so that runs can be paired."""
        rng = self._stream("train", seed, level)
        whole = self.task.sample(level, self.examples, rng)
        return subset(whole, rng.permutation(len(whole))[:size]) if size < self.examples else whole

    def _test(self, level: int, trained_on: bool) -> Batch:
        sample = self.task.sample_test if trained_on else partial(sample_unseen, self.task)
        return sample(level, self.test_examples, self._stream("test", level))

    def _kept(self, make: Callable[..., Batch], *arguments: int) -> Batch:
        draw = partial(make, *arguments)
        return draw() if self.recall is None else self.recall((make.__name__, arguments), draw)

    def _stream(self, *purpose: str | int) -> np.random.Generator:
        return stream(self.name, self.version, *purpose)


def datasets_of(task: Task, about: Mapping[str, Any], recall: Recall | None = None) -> Datasets:
    """`about` is the task's config."""
    name, version = about["name"], about["version"]
    return Datasets(task, name, version, about["examples"], about["test_examples"], recall)


def overlap(space: Space, tests: Levels, training: Levels) -> dict[int, float]:
    """For each of `tests`, the share of its inputs that occur in training, at any level."""
    # Joining pads them all alike, so that equal inputs have equal bytes.
    inputs = bare_words(space, Batch.join([*tests.values(), *training.values()]).inputs)
    *tested, trained = np.split(inputs, np.cumsum([len(test) for test in tests.values()]))
    seen = {row.tobytes() for row in trained}
    return {
        level: sum(row.tobytes() in seen for row in rows) / len(rows)
        for level, rows in zip(tests, tested, strict=True)
    }
