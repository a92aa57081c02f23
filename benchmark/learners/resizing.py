"""Carrying a network's weights over to one with more or fewer hidden units."""

import numpy as np

from peanobench.core.data import Ints
from peanobench.core.protocols import State


class Resizing:
    """From `trained`, of `before` units, to the shapes of `untrained`, of `after`.

    New units keep their untrained weights, and no old unit reads them at first. Where units must
    go, they are those that are read least: by the squared weights that lead out of them.
    """

    def __init__(self, trained: State, before: int, untrained: State, after: int) -> None:
        self._untrained, self._before, self._after = untrained, before, after
        use = np.zeros(before)
        for name, weights in trained.items():
            if weights.ndim > 1 and (groups := self._groups(name, weights.shape, axis=1)):
                squares = np.square(weights, dtype=float).swapaxes(0, 1)[-groups * before :]
                use += squares.reshape(groups, before, -1).sum(axis=(0, 2))
        self._kept = np.sort(np.argsort(-use, kind="stable")[:after])

    def weights(self, trained: State) -> State:
        return {name: self._carry(name, trained[name], self._untrained[name]) for name in trained}

    def padded(self, values: State) -> State:
        """Of `values` that have the shapes of the weights. New weights get a 0."""
        return {name: self._carry(name, values[name], 0 * self._untrained[name]) for name in values}

    def _carry(self, name: str, old: np.ndarray, start: np.ndarray) -> np.ndarray:
        places = [self._places(name, old.shape, axis) for axis in range(old.ndim)]
        sources, destinations = zip(*places, strict=True)
        new = start.copy()
        new[destinations[0]] = 0
        new[np.ix_(*destinations)] = old[np.ix_(*sources)]
        return new

    def _places(self, name: str, shape: tuple[int, ...], axis: int) -> tuple[Ints, Ints]:
        """Along one axis: what is kept, and where it goes."""
        groups = np.arange(self._groups(name, shape, axis))[:, None]
        others = np.arange(shape[axis] - len(groups) * self._before)
        sources = groups * self._before + self._kept
        destinations = groups * self._after + np.arange(len(self._kept))
        return np.append(others, len(others) + sources), np.append(
            others, len(others) + destinations
        )

    def _groups(self, name: str, shape: tuple[int, ...], axis: int) -> int:
        """How many times the hidden units occur along one axis."""
        change: int = self._untrained[name].shape[axis] - shape[axis]
        return change // (self._after - self._before)
