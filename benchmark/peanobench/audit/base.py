"""What every check of the audit takes and returns: `Samples` and a `Finding`."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property
from typing import Self

import numpy as np

from peanobench.automata.automaton import Automaton
from peanobench.data import REJECT, Batch, Hypothesis, Levels, Space, input_keys, subset
from peanobench.evaluation.datasets import Datasets
from peanobench.evaluation.overlap import FixedAnswers
from peanobench.task import Finite, Task
from peanobench.utils import progress, stream

# Training sets are drawn up to this level even if the depth is lower, to have enough to compare.
MIN_TRAINING_LEVELS = 8
MAX_MEASURED_EXAMPLES = 2000
# Features that count each symbol get too slow on larger alphabets.
MAX_COUNTED_SYMBOLS = 64


class Verdict(StrEnum):
    """A check on finitely many examples can refute a claim, but never prove it."""

    REFUTED = "refuted"
    NOT_REFUTED = "not refuted"
    UNTESTED = "not tested"


@dataclass(frozen=True)
class Finding:
    """A claim about a task, and what a check found.

    Each claim is declared as an untested constant. The methods return a copy with the result.

    Attributes:
        claim: The claim, as it is printed.
        verdict: Whether it was refuted.
        evidence: Why, as it is printed.
        fails: Whether this makes the task unfit to rank methods on. Otherwise it is only advice.
    """

    claim: str
    verdict: Verdict = Verdict.UNTESTED
    evidence: str = ""
    fails: bool = False

    def failed(self, evidence: str) -> Self:
        return replace(self, verdict=Verdict.REFUTED, evidence=evidence, fails=True)

    def refuted(self, evidence: str) -> Self:
        return replace(self, verdict=Verdict.REFUTED, evidence=evidence)

    def not_refuted(self, evidence: str) -> Self:
        return replace(self, verdict=Verdict.NOT_REFUTED, evidence=evidence)

    def untested(self, evidence: str) -> Self:
        return replace(self, evidence=evidence)


@dataclass(frozen=True, eq=False)
class Samples:
    """The examples that an audit looks at: those of a run with seed 0, drawn when first needed."""

    datasets: Datasets
    depth: int
    tested_levels: Sequence[int]

    @property
    def horizon(self) -> int:
        return self.tested_levels[-1]

    @property
    def task(self) -> Task:
        return self.datasets.task

    @property
    def space(self) -> Space:
        return self.task.space

    @property
    def unseen(self) -> list[int]:
        """The tested levels above the depth."""
        return [level for level in self.tests if level > self.depth]

    @cached_property
    def training(self) -> Levels:
        """Training sets by level, including some above the depth."""
        last = min(self.horizon, max(MIN_TRAINING_LEVELS, self.depth + 1))
        return self.datasets.training(0, last)

    @cached_property
    def tests(self) -> Levels:
        """Test sets by level."""
        levels = progress(self.tested_levels, "sampling", "level")
        return {level: self.datasets.test(level, level <= self.depth) for level in levels}

    @cached_property
    def full_tests(self) -> Levels:
        """Like `tests`, but on fixed data a training level is not cut down to its held-out part."""
        if not isinstance(self.task, Finite):
            return self.tests
        trained = range(1, self.depth + 1)
        return {**self.tests, **{level: self.datasets.test(level, False) for level in trained}}

    def all_sets(self) -> Iterator[tuple[str, int, Batch]]:
        """Yield (name for messages, level, examples) for every training and test set."""
        for name, sets in ("training", self.training), ("test", self.tests):
            for level, batch in sets.items():
                yield f"level {level}'s {name} set", level, batch

    @cached_property
    def references(self) -> dict[int, Hypothesis]:
        """The task's own solutions, for the levels that have one."""
        found = {
            level: self.task.reference(level) for level in sorted({*self.training, *self.tests})
        }
        return {level: each for level, each in found.items() if each is not None}

    @cached_property
    def automata(self) -> dict[int, Automaton]:
        """Those of the references that are automata."""
        return {level: r for level, r in self.references.items() if isinstance(r, Automaton)}

    @cached_property
    def fixed_answers(self) -> FixedAnswers:
        return FixedAnswers.of(self.space, self.training)

    def valid(self, batch: Batch) -> Batch:
        """Drop the negatives of an accept-or-reject task: they belong to no particular level."""
        is_binary = self.space.form == "word" and len(self.space.labels or ()) == 2
        if not (is_binary and self.task.has_negatives):
            return batch
        return subset(batch, np.flatnonzero(batch.targets != REJECT))


def subsample(batch: Batch, count: int = MAX_MEASURED_EXAMPLES) -> Batch:
    """Take at most `count` examples, the same ones on every call."""
    if len(batch) <= count:
        return batch
    return subset(batch, stream("audit").choice(len(batch), count, replace=False))


def example_keys(batch: Batch) -> list[tuple[bytes, bytes]]:
    """A hashable (input, target) for each example, which does not depend on its padding."""
    return list(zip(input_keys(batch.inputs), input_keys(batch.targets), strict=True))


def format_levels(levels: Iterable[int]) -> str:
    """Name some levels in a message, such as "levels 1 to 4" or "levels 2, 4 and 7"."""
    first, *rest = sorted(levels)
    if not rest:
        return f"level {first}"
    if len(rest) > 1 and rest[-1] - first == len(rest):
        return f"levels {first} to {rest[-1]}"
    if len(rest) > 5:
        return f"{len(rest) + 1} levels from {first} to {rest[-1]}"
    return f"levels {', '.join(map(str, [first, *rest[:-1]]))} and {rest[-1]}"
