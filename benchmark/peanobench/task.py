"""The base class of tasks, and the transducer that a task may give to the audit."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Protocol, runtime_checkable

import numpy as np

from peanobench.data import Batch, Hypothesis, Space
from peanobench.limits import MAX_HORIZON

Rule = tuple[int, int | None, Sequence[int], int, float]
"""A state, the symbol read or None, the symbols written, the next state, and a weight."""


@dataclass(frozen=True)
class Transducer:
    """A probabilistic machine that rewrites the words of one level as words of the next.

    The paper calls it the data successor. It starts in state 0, and picks among the rules that
    apply in proportion to their weights. Once its input is read and it is in a final state,
    stopping is one more choice, of weight 1. A run that cannot go on is discarded.

    Args:
        rules: Tuples of (state, symbol read or None, symbols written, next state, weight).
        finals: The states in which it may stop.

    Example:
        Copy a word of the symbol 0, and add one more:

        >>> Transducer([(0, 0, [0], 0, 1.0), (0, None, [0], 1, 1.0)], finals=[1]).size
        5
    """

    rules: Sequence[Rule]
    finals: Collection[int]

    def __post_init__(self) -> None:
        if any(len(rule) != 5 or not rule[-1] > 0 for rule in self.rules):
            raise ValueError("a rule is (state, read, written, next state, a weight above 0)")

    @property
    def symbols(self) -> set[int]:
        """The symbols that it reads or writes."""
        used = (each for _, read, written, _, _ in self.rules for each in (read, *written))
        return {each for each in used if each is not None}

    @property
    def size(self) -> int:
        """Its symbols, states and rules, counted together: the paper's difficulty gap."""
        states = {0, *(each for state, _, _, to, _ in self.rules for each in (state, to))}
        return len(self.symbols) + len(states) + len(self.rules)


class Task(ABC):
    """A progression: a source of examples at levels 1, 2, 3, ... of rising difficulty.

    Set `space` and write `sample`; the rest is optional. Draw all randomness from `rng`.

    To offer a hint, write a method `hint_NAME(word)`. It gets the symbols of one input, with no
    padding, and gives an integer or a list of them. A model that takes it is in the hinted track.

    Example:
        >>> class Parity(Task):
        ...     space = Space("word", symbols="01", labels=("even", "odd"))
        ...
        ...     def sample(self, level, n, rng):
        ...         bits = rng.integers(2, size=(n, level))
        ...         return Batch(bits, bits.sum(axis=1) % 2)
        >>> Parity().sample(3, 10, np.random.default_rng(0)).inputs.shape
        (10, 3)
    """

    space: Space
    last_level: int = MAX_HORIZON
    """The highest level that it has. A higher horizon is refused."""
    has_negatives: bool = True
    """Whether the first of two labels marks invalid words, which belong to no level. If it is a
    class like the other, set this to False, and the audit will look at all the words."""

    @abstractmethod
    def sample(self, level: int, n: int, rng: np.random.Generator) -> Batch:
        """Draw `n` training examples of `level`, in the shapes that `space` says."""

    def sample_test(self, level: int, n: int, rng: np.random.Generator) -> Batch:
        """Draw `n` test examples of `level`. Override this if they differ from training ones."""
        return self.sample(level, n, rng)

    def sample_long(
        self, level: int, horizon: int, n: int, rng: np.random.Generator
    ) -> Batch | None:
        """Draw `n` test examples of `level` that are as long as those of level `horizon`.

        This is the length control: it tells failing on long inputs from failing on hard ones.
        """
        return None

    def reference(self, level: int) -> Hypothesis | None:
        """Give the right model of `level`, or None if there is none of a workable size."""
        return None

    def transducer(self, level: int) -> Transducer | None:
        """Give what rewrites the valid words of `level` as those of the next, for the audit."""
        return None

    def describe(self) -> str | None:
        """Tell the user what data it has read, and of any doubts about it, in a few lines.

        A run shows the text once, on standard error. Do not print it yourself: a task is built
        many times in a run.
        """
        return None


@runtime_checkable
class Finite(Protocol):
    """A task with only so many examples, so that a level is split into training and test parts."""

    def sample_unseen(self, level: int, n: int, rng: np.random.Generator) -> Batch:
        """Draw test examples from both parts."""


def sample_unseen(task: Task, level: int, n: int, rng: np.random.Generator) -> Batch:
    """Draw test examples of a level that nothing was trained on."""
    return (task.sample_unseen if isinstance(task, Finite) else task.sample_test)(level, n, rng)
