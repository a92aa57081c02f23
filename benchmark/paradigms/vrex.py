"""V-REx (Krueger et al.): penalise the variance of the risks of the levels."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from peanobench.core.data import Floats, Ints, Levels
from peanobench.core.protocols import Lesson
from peanobench.paradigms.erm import Erm
from peanobench.paradigms.levels import losses_by_level


@dataclass(frozen=True)
class Vrex(Erm):
    penalty: float
    warm_up: int

    def lesson(self, seed: int, data: Levels) -> Lesson:
        return Lesson(seed, data, emphasis=lambda: Variance(data, self.penalty, self.warm_up))


class Variance:
    """After `warm_up` updates, the loss gains `penalty` times the variance of the levels' means."""

    def __init__(self, levels: Iterable[int], penalty: float, warm_up: int) -> None:
        self._levels, self._penalty, self._warm_up = np.array(sorted(levels)), penalty, warm_up
        self._updates = 0

    def __call__(self, losses: Floats, levels: Ints) -> Floats:
        self._updates += 1
        if self._updates <= self._warm_up or not np.isfinite(losses).all():
            return np.ones_like(losses)
        groups, counts, means = losses_by_level(losses, levels, self._levels)
        present = means[counts > 0]
        slopes = 2 * (means[groups] - present.mean()) / (len(present) * counts[groups])
        return np.asarray(1 + self._penalty * len(losses) * slopes)

    def report(self) -> dict[str, Any]:
        return {"penalised_steps": max(0, self._updates - self._warm_up)}
