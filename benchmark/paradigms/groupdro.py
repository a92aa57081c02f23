"""Group DRO (Sagawa et al.): minimise the risk of the worst level."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from peanobench.core.data import Floats, Ints, Levels
from peanobench.core.protocols import Lesson
from peanobench.paradigms.erm import Erm
from peanobench.paradigms.levels import losses_by_level


@dataclass(frozen=True)
class GroupDro(Erm):
    step_size: float

    def lesson(self, seed: int, data: Levels) -> Lesson:
        return Lesson(seed, data, emphasis=lambda: Adversary(data, self.step_size))


class Adversary:
    """The loss is a weighted sum of the levels' mean losses.

    Before each update, a level's weight is multiplied by exp(`step_size` times its mean loss).
    """

    def __init__(self, levels: Iterable[int], step_size: float) -> None:
        self._levels, self._step_size = np.array(sorted(levels)), step_size
        self._scores = np.zeros(len(self._levels))

    def __call__(self, losses: Floats, levels: Ints) -> Floats:
        groups, counts, means = losses_by_level(losses, levels, self._levels)
        if np.isfinite(means).all():
            self._scores += self._step_size * means
        return np.asarray(self._weights()[groups] * len(losses) / counts[groups])

    def report(self) -> dict[str, Any]:
        weights = zip(self._levels.tolist(), self._weights().tolist(), strict=True)
        return {"level_weights": dict(weights)}

    def _weights(self) -> Floats:
        odds = np.exp(self._scores - self._scores.max())
        return np.asarray(odds / odds.sum())
