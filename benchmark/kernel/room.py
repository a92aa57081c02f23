"""Making matrices in panels. Python makes them all, so that compiled code never allocates."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from peanobench.data import PAD, Floats, Ints
from peanobench.kernel.vectors import LANES, Panels

Indices = NDArray[np.int32]
Numbers = NDArray[np.float32]

CACHE_LINE = 64


def zeros(*shape: int) -> Panels:
    """With a last axis of lanes. A vector that lay across two cache lines would be slow to load."""
    size = math.prod(shape) * LANES
    room = np.zeros(size + LANES, np.float32)
    start = -room.ctypes.data % CACHE_LINE // room.itemsize
    return room[start : start + size].reshape(*shape, LANES)


def panels(columns: int) -> int:
    return -(-columns // LANES)


def carved(whole: NDArray[Any], shapes: Sequence[tuple[int, ...]]) -> list[NDArray[Any]]:
    """Views of the vectors of `whole`, one after another."""
    ends = np.cumsum([math.prod(shape) for shape in shapes])[:-1]
    parts = np.split(whole.reshape(-1, LANES), ends)
    return [part.reshape(*shape, LANES) for part, shape in zip(parts, shapes, strict=True)]


def by_column(matrix: NDArray[Any]) -> NDArray[Any]:
    """A matrix in panels as (columns, rows), which is how torch has a layer's weights."""
    *outer, count, rows, _ = matrix.shape
    return matrix.swapaxes(-1, -2).reshape(*outer, count * LANES, rows)


def as_vectors(numbers: Floats) -> Panels:
    """(n, ..., width) as (n, vectors, lanes), with each `width` padded to whole vectors."""
    if missing := -numbers.shape[-1] % LANES:
        numbers = np.pad(numbers, [*[(0, 0)] * (numbers.ndim - 1), (0, missing)])
    vectors = math.prod(numbers.shape[1:]) // LANES
    return plain(numbers.reshape(len(numbers), vectors, LANES), np.float32)


def as_symbols(inputs: Ints, symbols: int) -> Indices:
    """Compiled code checks no index, so all that it will look up is checked beforehand."""
    if inputs.max(initial=PAD) >= symbols or inputs.min(initial=PAD) < PAD:
        raise ValueError(f"inputs must be from {PAD} to {symbols - 1}")
    return plain(inputs, np.int32)


def plain(array: NDArray[Any], kind: type) -> NDArray[Any]:
    """To Numba, these three are part of an array's type."""
    return np.require(array, kind, ("C_CONTIGUOUS", "ALIGNED", "WRITEABLE"))
