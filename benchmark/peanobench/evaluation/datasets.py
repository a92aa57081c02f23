"""A task's training and test sets, each drawn from a random stream of its own."""

import pickle
import zlib
from collections import OrderedDict
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np

from peanobench.config.schema import TaskConfig
from peanobench.data import Batch, Levels, Space, subset
from peanobench.slots import bare_words
from peanobench.task import Task, sample_unseen
from peanobench.utils import stream

MAX_TESTED_LEVELS = 64
CACHE_BYTES = 2**27

Cached = Callable[[Hashable, Callable[[], Batch]], Batch]
"""From what a set is for, and a function that draws it, to the set."""


def levels_to_test(depth: int, horizon: int) -> list[int]:
    """List the training levels, and all above them up to the horizon if they are few enough.

    Otherwise the nearer half are consecutive, and the rest spread geometrically to the horizon.
    """
    if horizon - depth <= MAX_TESTED_LEVELS:
        return list(range(1, horizon + 1))
    near = depth + MAX_TESTED_LEVELS // 2
    far = np.geomspace(near + 1, horizon, MAX_TESTED_LEVELS // 2).round().astype(int)
    return sorted({*range(1, near + 1), *far.tolist()})


@dataclass(frozen=True)
class Datasets:
    """The sets of one task. No seed or method enters a test set's stream, so all share it."""

    task: Task
    name: str
    version: int | str
    examples: int
    test_examples: int
    cached: Cached | None = None

    def training(self, seed: int, depth: int) -> Levels:
        return self.training_sets(seed, dict.fromkeys(range(1, depth + 1), self.examples))

    def training_sets(self, seed: int, sizes: Mapping[int, int]) -> Levels:
        return {level: self._drawn(self._train, seed, level, size) for level, size in sizes.items()}

    def test(self, level: int, trained_on: bool = True) -> Batch:
        return self._drawn(self._test, level, trained_on)

    def length_control(self, depth: int, horizon: int) -> Batch | None:
        rng = self._stream("length control", depth, horizon)
        return self.task.sample_long(depth, horizon, self.test_examples, rng)

    def _train(self, seed: int, level: int, size: int) -> Batch:
        """Draw a training set. A smaller one is part of every larger one, so that runs pair up."""
        rng = self._stream("train", seed, level)
        whole = self.task.sample(level, self.examples, rng)
        return subset(whole, rng.permutation(len(whole))[:size]) if size < self.examples else whole

    def _test(self, level: int, trained_on: bool) -> Batch:
        sample = self.task.sample_test if trained_on else partial(sample_unseen, self.task)
        return sample(level, self.test_examples, self._stream("test", level))

    def _drawn(self, make: Callable[..., Batch], *arguments: int) -> Batch:
        draw = partial(make, *arguments)
        return draw() if self.cached is None else self.cached((make.__name__, arguments), draw)

    def _stream(self, *purpose: str | int) -> np.random.Generator:
        return stream(self.name, self.version, *purpose)


def datasets_of(task: Task, config: TaskConfig, cached: Cached | None = None) -> Datasets:
    sizes = config.examples, config.test_examples
    return Datasets(task, config.name, config.version, *sizes, cached)


def overlap(space: Space, tests: Levels, training: Levels) -> dict[int, float]:
    """Measure, for each of `tests`, the share of its inputs that are in any training set."""
    # Joining pads them all alike, so that equal inputs have equal bytes.
    inputs = bare_words(space, Batch.join([*tests.values(), *training.values()]).inputs)
    *tested, trained = np.split(inputs, np.cumsum([len(test) for test in tests.values()]))
    seen = {row.tobytes() for row in trained}
    return {
        level: sum(row.tobytes() in seen for row in rows) / len(rows)
        for level, rows in zip(tests, tested, strict=True)
    }


class DatasetCache:
    """Keeps sets in memory between the jobs of one process, which mostly draw the same ones.

    When it is full it drops the sets of other tasks, but never those of the task at hand: its
    levels come round in order, so each would be dropped just before it is wanted.
    """

    def __init__(self, most_bytes: int = CACHE_BYTES) -> None:
        self._free_bytes, self._tasks = most_bytes, OrderedDict[str, dict[Hashable, bytes]]()

    def get(self, task: str, purpose: Hashable, draw: Callable[[], Batch]) -> Batch:
        """Give a new copy each time, since a method may write in what it is given."""
        kept = self._tasks.setdefault(task, {})
        self._tasks.move_to_end(task)
        if purpose in kept:
            return Batch(*pickle.loads(zlib.decompress(kept[purpose])))
        batch = draw()
        # Not archive.pack, whose harder compression would cost much of what keeping saves.
        packed = zlib.compress(pickle.dumps((batch.inputs, batch.targets, batch.kinds)), level=1)
        while len(packed) > self._free_bytes and len(self._tasks) > 1:
            self._free_bytes += sum(map(len, self._tasks.popitem(last=False)[1].values()))
        if len(packed) <= self._free_bytes:
            kept[purpose], self._free_bytes = packed, self._free_bytes - len(packed)
        return batch
