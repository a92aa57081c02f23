"""The examples that an audit looks at. They are those of a run with seed 0."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from peanobench.automata.table import Automaton
from peanobench.data import REJECT, Batch, Hypothesis, Levels, Space, input_keys, subset
from peanobench.evaluation.datasets import Datasets, levels_to_test
from peanobench.task import Finite, Task
from peanobench.utils import progress, stream

# The training sampler is also looked at above the depth, up to here.
FIRST_LEVELS = 8
MEASURED_EXAMPLES = 2000


@dataclass(frozen=True, eq=False)
class Samples:
    datasets: Datasets
    depth: int
    horizon: int

    @property
    def task(self) -> Task:
        return self.datasets.task

    @property
    def space(self) -> Space:
        return self.task.space

    @property
    def unseen(self) -> list[int]:
        return [level for level in self.tests if level > self.depth]

    @cached_property
    def training(self) -> Levels:
        last = min(self.horizon, max(FIRST_LEVELS, self.depth + 1))
        return self.datasets.training(0, last)

    @cached_property
    def tests(self) -> Levels:
        levels = progress(levels_to_test(self.depth, self.horizon), "sampling", "level")
        return {level: self.datasets.test(level, level <= self.depth) for level in levels}

    @cached_property
    def whole(self) -> Levels:
        """The test sets; but all of a level, where its test set is only a part."""
        if not isinstance(self.task, Finite):
            return self.tests
        trained = range(1, self.depth + 1)
        return {**self.tests, **{level: self.datasets.test(level, False) for level in trained}}

    def every_set(self) -> Iterator[tuple[str, int, Batch]]:
        for name, sets in ("training", self.training), ("test", self.tests):
            for level, batch in sets.items():
                yield f"level {level}'s {name} set", level, batch

    @cached_property
    def references(self) -> dict[int, Hypothesis]:
        made = {level: self.task.reference(level) for level in self.tests}
        return {level: each for level, each in made.items() if each is not None}

    @cached_property
    def automata(self) -> dict[int, Automaton]:
        return {level: r for level, r in self.references.items() if isinstance(r, Automaton)}


def at_most(batch: Batch, count: int = MEASURED_EXAMPLES) -> Batch:
    if len(batch) <= count:
        return batch
    return subset(batch, stream("audit").choice(len(batch), count, replace=False))


def valid_part(space: Space, batch: Batch) -> Batch:
    """A rejected word belongs to no level in particular."""
    if space.form != "word" or space.labels is None or len(space.labels) != 2:
        return batch
    return subset(batch, np.flatnonzero(batch.targets != REJECT))


def example_keys(batch: Batch) -> list[tuple[bytes, bytes]]:
    return list(zip(input_keys(batch.inputs), input_keys(batch.targets), strict=True))
