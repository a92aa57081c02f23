"""The examples of a lesson, pooled over its levels."""

from typing import NamedTuple

import numpy as np

from peanobench.core.data import Batch, Floats, Ints
from peanobench.core.protocols import Lesson


class Drawn(NamedTuple):
    inputs: Ints
    targets: Ints
    levels: Ints
    context: Floats | None


class Pool:
    def __init__(self, lesson: Lesson) -> None:
        self.data, self._context = Batch.join(lesson.data.values()), lesson.context
        sizes = list(map(len, lesson.data.values()))
        self._levels = np.repeat(list(lesson.data), sizes)
        self._chances = None
        if lesson.shares is not None:
            shares = np.array([lesson.shares[level] for level in lesson.data])
            self._chances = np.repeat(shares / sizes, sizes)

    def __len__(self) -> int:
        return len(self.data)

    def draw(self, rng: np.random.Generator, *size: int) -> Drawn:
        """Examples at random, along first axes of `size`."""
        if self._chances is None:
            picks = rng.integers(len(self), size=size)
        else:
            picks = rng.choice(len(self), size=size, p=self._chances)
        wholes = self.data.inputs, self.data.targets, self._levels
        inputs, targets, levels = (each.take(picks, axis=0) for each in wholes)
        context = None
        if self._context is not None:
            flat = self._context(
                inputs.reshape(picks.size, *inputs.shape[len(size) :]), levels.ravel()
            )
            context = flat.reshape(*size, *flat.shape[1:])
        return Drawn(inputs, targets, levels, context)
