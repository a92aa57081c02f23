"""A task's training, validation and test sets, each drawn from a random stream of its own."""

import pickle
import zlib
from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterator, Mapping
from copy import deepcopy
from dataclasses import dataclass
from functools import partial

import numpy as np

from peanobench.config.schema import RunConfig, TaskConfig, id_values
from peanobench.data import PAD, Batch, Ints, Levels, Space, subset
from peanobench.errors import BadInput, check_range
from peanobench.limits import MAX_EXAMPLES
from peanobench.slots import Slots, Slotted, with_slots
from peanobench.task import Finite, Task, sample_unseen
from peanobench.utils import digest, stream

MAX_VALIDATION_EXAMPLES = 250
CACHE_BYTES = 2**27

Cached = Callable[[Hashable, Callable[[], Batch]], Batch]
"""From what a set is for, and a function that draws it, to the set."""


@dataclass(frozen=True)
class Datasets:
    """The sets of one task. No seed or method enters a test set's stream, so all share it."""

    task: Task
    name: str
    version: int | str
    examples: int
    test_examples: int
    cached: Cached | None = None
    label_noise: float = 0.0

    def training(self, seed: int, depth: int) -> Levels:
        return self.training_sets(seed, dict.fromkeys(range(1, depth + 1), self.examples))

    def training_sets(self, seed: int, sizes: Mapping[int, int]) -> Levels:
        return {level: self._drawn(self._train, seed, level, size) for level, size in sizes.items()}

    def test(self, level: int, trained_on: bool = True) -> Batch:
        return self._drawn(self._test, level, trained_on)

    def validation(self, seed: int, level: int) -> Batch:
        """Draw more examples like the training set's. Fixed data has only its held-out part."""
        task, size = self._own_task, min(self.test_examples, MAX_VALIDATION_EXAMPLES)
        sample = task.sample_test if isinstance(task, Finite) else task.sample
        batch = deepcopy(sample(level, size, self._stream("validation", seed, level)))
        return self._for_training(batch, "validation", seed, level)

    def unlabelled(self, horizon: int, seed: int, level: int, n: int) -> Ints:
        """Draw inputs alone. Neither their order nor their slots depend on their labels."""
        check_range(f"level {level} of unlabelled inputs", level, 1, horizon)
        check_range(f"n={n} of unlabelled inputs", n, 1, MAX_EXAMPLES)
        level, n, task = int(level), int(n), self._own_task
        inputs = task.sample(level, n, self._stream("unlabelled", seed, level)).inputs
        inputs = inputs[self._stream("shuffle", seed, level).permutation(len(inputs))]
        if isinstance(self.task, Slotted):
            return with_slots(task.space, inputs, self.task.slots)
        return inputs

    def length_control(self, depth: int, horizon: int) -> Batch | None:
        rng = self._stream("length control", depth, horizon)
        return deepcopy(self.task.sample_long(depth, horizon, self.test_examples, rng))

    @property
    def _own_task(self) -> Task:
        return self.task.task if isinstance(self.task, Slotted) else self.task

    def _train(self, seed: int, level: int, size: int) -> Batch:
        """Draw a training set. A smaller one is part of every larger one, so that runs pair up."""
        rng = self._stream("train", seed, level)
        whole = self._own_task.sample(level, self.examples, rng)
        whole = self._for_training(whole, "train", seed, level)
        return subset(whole, rng.permutation(len(whole))[:size]) if size < self.examples else whole

    def _for_training(self, batch: Batch, *purpose: str | int) -> Batch:
        """Noise has a stream of its own, so that it leaves the inputs as they are."""
        if self.label_noise:
            rng = self._stream("noise", *purpose)
            batch = with_label_noise(self._own_task.space, batch, self.label_noise, rng)
        return self.task.for_training(batch) if isinstance(self.task, Slotted) else batch

    def _test(self, level: int, trained_on: bool) -> Batch:
        sample = self.task.sample_test if trained_on else partial(sample_unseen, self.task)
        return sample(level, self.test_examples, self._stream("test", level))

    def _drawn(self, make: Callable[..., Batch], *arguments: int) -> Batch:
        def draw() -> Batch:
            # A task may keep the arrays that it gives, and use them again.
            return deepcopy(make(*arguments))

        return draw() if self.cached is None else self.cached((make.__name__, arguments), draw)

    def _stream(self, *purpose: str | int) -> np.random.Generator:
        return stream(self.name, self.version, *purpose)


def with_label_noise(space: Space, batch: Batch, share: float, rng: np.random.Generator) -> Batch:
    """Replace each scored label, with probability `share`, by one of the others.

    Of numerals, those are up to the highest in `batch`. Kinds would give the truth away, and go.
    """
    labels = len(space.labels) if space.labels else max(2, int(batch.targets.max(initial=0)) + 1)
    targets = batch.targets.copy()
    struck = (rng.random(targets.shape) < share) & (targets != PAD) & (labels > 1)
    shifts = 1 + rng.integers(labels - 1 or 1, size=struck.sum())
    targets[struck] = (targets[struck] + shifts) % labels
    return Batch(batch.inputs, targets)


def datasets_of(task: Task, config: TaskConfig, cached: Cached | None = None) -> Datasets:
    sizes = config.examples, config.test_examples
    return Datasets(task, config.name, config.version, *sizes, cached, config.label_noise)


def task_identity(config: RunConfig) -> str:
    """Hash all that the sets of a run depend on, besides what each is for."""
    task, encoding = config.task, id_values(config.encoding)
    # The slots of a sequence-to-sequence task are fitted to its levels.
    levels = [config.depth, *config.tested_levels] if task.form == "seq2seq" else []
    return digest([task.node(), id_values(task), config.sources.get("task"), encoding, levels])


def encoded_datasets(task: Task, config: RunConfig, cached: Cached | None = None) -> Datasets:
    """Give the sets as methods get them: with slots if the task is sequence to sequence."""
    if task.space.form == "seq2seq":
        task = Slotted(task, fitting_slots(task, config)[0], config.encoding.decoding)
    return datasets_of(task, config.task, cached)


def fitting_slots(task: Task, config: RunConfig) -> tuple[Slots, bool]:
    """Give the one rule for the slots of all the sets, and whether it belongs in the id.

    Of the levels above the depth, it reads only how long the words and their answers are.
    """
    if (key := task_identity(config)) not in DATASETS.slots:
        sets, asked = _sets_of_a_run(task, config), config.encoding
        slots = Slots(asked.slots_per_symbol or 1, asked.extra_slots or 0)
        if asked.slots_per_symbol is None and asked.extra_slots is None:
            DATASETS.slots[key] = Slots.fitting(sets)
        elif any(map(slots.spare_for, sets)):
            raise BadInput(
                f"some answers of task {config.task.name} do not fit in {slots.per_symbol} slots a "
                f"symbol and {slots.extra} more; leave out both keys to have them found"
            )
        else:
            DATASETS.slots[key] = slots, True
    return DATASETS.slots[key]


def _sets_of_a_run(task: Task, config: RunConfig) -> Iterator[Batch]:
    datasets, depth = datasets_of(task, config.task), config.depth
    yield from datasets.training(0, depth).values()
    for level in config.tested_levels:
        yield datasets.test(level, level <= depth)
    if (long := datasets.length_control(depth, config.horizon)) is not None:
        yield long


class DatasetCache:
    """Keeps sets in memory between the jobs of one process, which mostly draw the same ones.

    When it is full it drops the sets of other tasks, but never those of the task at hand: its
    levels come round in order, so each would be dropped just before it is wanted.
    """

    def __init__(self, most_bytes: int = CACHE_BYTES) -> None:
        self._most_bytes = self._free_bytes = most_bytes
        self._tasks, self._sweep = OrderedDict[str, dict[Hashable, bytes]](), ""
        self.slots: dict[str, tuple[Slots, bool]] = {}

    def serve(self, sweep: str) -> None:
        """Keep nothing from another sweep: a task's files may have changed since."""
        if sweep != self._sweep:
            self._tasks.clear()
            self.slots.clear()
            self._sweep, self._free_bytes = sweep, self._most_bytes

    def get(self, task: str, purpose: Hashable, draw: Callable[[], Batch]) -> Batch:
        """Give a new copy each time, since a method may write in what it is given."""
        kept = self._tasks.setdefault(task, {})
        self._tasks.move_to_end(task)
        if purpose in kept:
            return Batch(*pickle.loads(zlib.decompress(kept[purpose])))
        batch = draw()
        # Compression costs much of what keeping saves, so it begins only when room grows scarce.
        pickled = pickle.dumps((batch.inputs, batch.targets, batch.kinds))
        is_scarce = self._free_bytes - len(pickled) < self._most_bytes / 4
        packed = zlib.compress(pickled, level=int(is_scarce))
        while len(packed) > self._free_bytes and len(self._tasks) > 1:
            self._free_bytes += sum(map(len, self._tasks.popitem(last=False)[1].values()))
        if len(packed) <= self._free_bytes:
            kept[purpose], self._free_bytes = packed, self._free_bytes - len(packed)
        return batch


DATASETS = DatasetCache()
