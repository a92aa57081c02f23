"""Training, as Python asks for it."""

from collections.abc import Callable
from typing import NamedTuple, Self

import numpy as np

from peanobench.data import Floats, Ints, State
from peanobench.kernel.recurrent import entries
from peanobench.kernel.recurrent.arrays import Losses, Optimiser, Weights
from peanobench.kernel.recurrent.layout import Layout
from peanobench.kernel.recurrent.optimiser import CENTRE, SPARE, STIFFNESS
from peanobench.kernel.room import zeros
from peanobench.method import QuadraticPenalty

# The multiplications of vectors in a forward pass that takes about a millisecond.
QUICK_UPDATE = 2**22


class Trainee(NamedTuple):
    weights: Weights
    optimiser: Optimiser

    @classmethod
    def of(
        cls, layout: Layout, start: State, anchor: QuadraticPenalty | None, *rates: float
    ) -> Self:
        """`rates` are the learning rate, the weight decay and the norm to clip at."""
        state = zeros(SPARE + 1, layout.vectors)
        if anchor is not None:
            state[CENTRE] = layout.pack(anchor.center).all
            state[STIFFNESS] = layout.pack(anchor.importance).all
        return cls(layout.pack(start), Optimiser(state, *map(float, rates)))


class Workshop:
    """Room for batches of `size` words of up to `length` symbols. Trainees take turns in it."""

    def __init__(self, layout: Layout, size: int, length: int) -> None:
        self._layout, self._size, self._length = layout, size, length
        self._batch, self.slopes = layout.batch(size, length, remembered=True), layout.slopes(size)

    def train(
        self,
        trainee: Trainee,
        done: int,
        inputs: Ints,
        targets: Ints,
        levels: Ints,
        context: Floats | None = None,
        emphasis: Callable[[Floats, Ints], Floats] | None = None,
    ) -> Losses:
        """An update for each batch of the examples, after those `done`."""
        count, size = len(inputs), self._size
        if inputs.shape[1] > self._length:
            raise ValueError(f"there is room for {self._length} symbols, not {inputs.shape[1]}")
        examples = self._layout.examples(inputs, targets, context)
        losses = Losses(*np.zeros((4, count), np.float32))
        losses.factors[:] = 1
        design, (weights, optimiser) = self._layout.design, trainee
        arguments = design, weights, self._batch, self.slopes, optimiser, examples, losses, done
        # Python must get a turn for each emphasis, and now and then to hear a signal.
        slow = self._layout.vectors * size * (self._length + 1) > QUICK_UPDATE
        half, halves = 0, count // size * 2
        for pause in range(1, halves, 2) if emphasis is not None or slow else ():
            entries.train(*arguments, half, pause)
            half, batch = pause, slice(pause // 2 * size, (pause // 2 + 1) * size)
            if emphasis is not None:
                losses.factors[batch] = emphasis(losses.mean[batch].astype(float), levels[batch])
        entries.train(*arguments, half, halves)
        return losses
