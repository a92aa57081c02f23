"""Matrices stored as panels (see `vectors`): allocating, converting and multiplying them.

Python allocates every buffer, so that compiled code never has to.
"""

import math
from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from peanobench.compiling import compiled
from peanobench.data import PAD, Floats, Ints
from peanobench.training.backends.kernel.vectors import (
    LANES,
    TILE,
    Panels,
    add_outer,
    load,
    load_tile,
    store,
    store_tile,
)

Indices = NDArray[np.int32]
Float32s = NDArray[np.float32]

CACHE_LINE = 64


# --- Buffers, made in Python ---


def zeros(*shape: int) -> Panels:
    """Zeros of shape (*shape, 16), aligned so that no vector lies across two cache lines."""
    size = math.prod(shape) * LANES
    buffer = np.zeros(size + LANES, np.float32)
    start = -buffer.ctypes.data % CACHE_LINE // buffer.itemsize
    return buffer[start : start + size].reshape(*shape, LANES)


def panel_count(columns: int) -> int:
    """The number of panels that hold `columns` columns."""
    return -(-columns // LANES)


def split_views(whole: NDArray[Any], shapes: Sequence[tuple[int, ...]]) -> list[NDArray[Any]]:
    """Cut consecutive views from the start of `whole`, one of (*shape, 16) for each of `shapes`."""
    rows, ends = whole.reshape(-1, LANES), pairwise(accumulate(map(math.prod, shapes), initial=0))
    return [rows[a:b].reshape(*shape, LANES) for (a, b), shape in zip(ends, shapes, strict=True)]


def as_torch_weight(matrix: NDArray[Any]) -> NDArray[Any]:
    """From (..., panels, rows, 16) to (..., columns, rows), the order of torch's weights."""
    *outer, count, rows, _ = matrix.shape
    return matrix.swapaxes(-1, -2).reshape(*outer, count * LANES, rows)


def as_vectors(numbers: Floats) -> Panels:
    """From (n, ..., width) to (n, vectors, 16), padding each `width` to a multiple of 16."""
    if (width := numbers.shape[-1]) % LANES:
        padded = np.zeros((*numbers.shape[:-1], panel_count(width) * LANES), np.float32)
        padded[..., :width], numbers = numbers, padded
    vectors = math.prod(numbers.shape[1:]) // LANES
    return as_c_array(numbers.reshape(len(numbers), vectors, LANES), np.float32)


def as_panels(matrix: Floats) -> Panels:
    """From (rows, columns) to (panels, rows, 16)."""
    return as_c_array(as_vectors(matrix).swapaxes(0, 1), np.float32)


def as_symbols(inputs: Ints, symbols: int) -> Indices:
    """Convert `inputs` to int32, after checking their range: compiled code checks no index."""
    if inputs.max(initial=PAD) >= symbols or inputs.min(initial=PAD) < PAD:
        raise ValueError(f"inputs must be from {PAD} to {symbols - 1}")
    return as_c_array(inputs, np.int32)


def check_targets(targets: Ints, labels: int, ordinal: bool) -> None:
    """Refuse a target that is neither padding nor a label. Any numeral is one, if `ordinal`."""
    last = math.inf if ordinal else labels - 1
    if not PAD <= targets.min() <= targets.max() <= last:
        raise ValueError(f"targets must be from {PAD} to {last}")


def as_c_array(array: NDArray[Any], dtype: type) -> NDArray[Any]:
    """Make `array` contiguous, aligned and writeable, since Numba counts these in its type."""
    return np.require(array, dtype, ("C_CONTIGUOUS", "ALIGNED", "WRITEABLE"))


# --- Compiled operations. Each entry of a result is summed in one fixed order ---


@compiled
def add_product(
    out: Panels, left: Panels, right: Panels, start: int, stop: int, shift: int
) -> None:
    """out[start:stop] += left[start + shift : stop + shift] @ right

    It works in whole tiles, so it also reads and writes up to `TILE - 1` rows past `stop`.
    """
    for panel in range(len(right)):
        for row in range(start, stop, TILE):
            tile = load_tile(out, panel, row)
            for inner in range(len(left)):
                for lane in range(LANES):
                    vector = load(right, panel, inner * LANES + lane)
                    tile = add_outer(left, inner, row + shift, lane, LANES, vector, tile)
            store_tile(out, panel, row, tile)


@compiled
def add_transposed_product(
    out: Panels, left: Panels, right: Panels, start: int, stop: int, shift: int
) -> None:
    """out += left[start + shift : stop + shift].T @ right[start:stop]"""
    for panel in range(len(out)):
        for inner in range(len(left)):
            for lane in range(0, LANES, TILE):
                tile = load_tile(out, panel, inner * LANES + lane)
                for row in range(start, stop):
                    vector = load(right, panel, row)
                    tile = add_outer(left, inner, row + shift, lane, 1, vector, tile)
                store_tile(out, panel, inner * LANES + lane, tile)


@compiled
def transpose(out: Panels, matrix: Panels) -> None:
    """out = matrix.T"""
    for panel in range(len(matrix)):
        for band in range(len(out)):
            for row in range(LANES):
                for lane in range(LANES):
                    out[band, panel * LANES + lane, row] = matrix[panel, band * LANES + row, lane]


@compiled
def clear(matrix: Panels, start: int, stop: int) -> None:
    """matrix[start:stop] = 0"""
    for panel in range(len(matrix)):
        for row in range(start, stop):
            store(matrix, panel, row, 0.0)
