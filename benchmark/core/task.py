"""The base class of tasks."""

from abc import ABC, abstractmethod

import numpy as np

from peanobench.core.data import Batch, Space
from peanobench.core.limits import MAX_HORIZON
from peanobench.core.protocols import Hypothesis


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
