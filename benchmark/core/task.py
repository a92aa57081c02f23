"""The base class of tasks."""

from abc import ABC, abstractmethod
from typing import Protocol, runtime_checkable

import numpy as np

from peanobench.core.data import Batch, Space
from peanobench.core.limits import MAX_HORIZON
from peanobench.core.protocols import Hypothesis
from peanobench.core.transducer import Transducer


class Task(ABC):
    """A progression of levels 1, 2, 3, ... Set `space` and write `sample`; the rest is optional.

    Draw all randomness from `rng`.
    """

    space: Space
    last_level: int = MAX_HORIZON
    """A higher horizon is refused."""

    @abstractmethod
    def sample(self, level: int, n: int, rng: np.random.Generator) -> Batch:
        """`n` training examples of `level`."""

    def sample_test(self, level: int, n: int, rng: np.random.Generator) -> Batch:
        """`n` test examples of `level`, where they are drawn differently."""
        return self.sample(level, n, rng)

    def sample_long(
        self, level: int, horizon: int, n: int, rng: np.random.Generator
    ) -> Batch | None:
        """The length control: `n` test examples of `level`, as long as those of `horizon`."""
        return None

    def reference(self, level: int) -> Hypothesis | None:
        """The right model of `level`, or None where there is none of a workable size."""
        return None

    def transducer(self, level: int) -> Transducer | None:
        """For the audit: what rewrites the valid words of `level` as those of the next."""
        return None


@runtime_checkable
class Finite(Protocol):
    """A task with only so many examples. Its training and test sets are two parts of a level."""

    def sample_unseen(self, level: int, n: int, rng: np.random.Generator) -> Batch:
        """Test examples from both parts."""


def sample_unseen(task: Task, level: int, n: int, rng: np.random.Generator) -> Batch:
    """Test examples of a level that nothing was trained on."""
    return (task.sample_unseen if isinstance(task, Finite) else task.sample_test)(level, n, rng)
