"""Compiled attention for one example and one head, forward and backward.

The lanes of a vector are 16 consecutive queries, a block, and each key has a row. So the softmax
never sums across lanes, and memory grows with the length, not with its square.

`qkv` has the queries, the keys and the values side by side, each padded to whole panels. Only the
last positions of an example may be queries, since the others' outputs may not be needed.
"""

import math
from typing import NamedTuple

from peanobench.compiling import compiled
from peanobench.training.backends.kernel.matrices import add_product, clear
from peanobench.training.backends.kernel.vectors import (
    LANES,
    LOG2_E,
    TILE,
    Panels,
    Vector,
    add_outer,
    broadcast,
    exp2,
    fma,
    lane_numbers,
    load,
    maximum,
    splice,
    store,
    store_tile,
    zero_tile,
)


class Head(NamedTuple):
    """One head's work on one example.

    Attributes:
        column, size: Its first column among the queries, and its number of them.
        slope: What ALiBi takes off a logit for each position of distance, or 0.
        key_row, keys: The example's first row in `qkv`, and its number of positions.
        query_row, queries: Its first row in the output, and its number of queries.
        context: The first so many keys are seen by all queries. The others only by later ones.
    """

    column: int
    size: int
    slope: float
    key_row: int
    keys: int
    query_row: int
    queries: int
    context: int


class AttentionBuffers(NamedTuple):
    """Working memory for one block, each a single panel.

    Attributes:
        weights, d_logits: A row for each key: the softmax's output, and its input's gradient.
        given, summed: A row for each of the head's columns.
        own: A row for each query.
    """

    weights: Panels
    d_logits: Panels
    given: Panels
    summed: Panels
    own: Panels


@compiled
def attend(head: Head, qkv: Panels, out: Panels, buffers: AttentionBuffers) -> None:
    """Write softmax(Q K^T / sqrt(size)) V in the head's columns of `out`."""
    values = 2 * len(out) * LANES + head.column
    for block in range(0, head.queries, LANES):
        count = min(LANES, head.queries - block)
        seen, scale = _softmax(head, qkv, buffers, head.keys - head.queries + block, count)
        _weighted_sum(head, buffers.summed, qkv, values, buffers.weights, seen)
        for at in range(head.size):
            store(buffers.summed, 0, at, load(buffers.summed, 0, at) * scale)
        _from_lanes(head, out, head.query_row + block, count, buffers.summed)


@compiled
def attend_backward(
    head: Head, qkv: Panels, d_out: Panels, d_qkv: Panels, buffers: AttentionBuffers
) -> None:
    """From `d_out` to the head's part of `d_qkv`, which must be 0 before. It attends again."""
    weights, d_logits, panels = buffers.weights, buffers.d_logits, len(d_out)
    keys, values = panels * LANES + head.column, 2 * panels * LANES + head.column
    for block in range(0, head.queries, LANES):
        count, place = min(LANES, head.queries - block), head.keys - head.queries + block
        row, out_row = head.key_row + place, head.query_row + block
        seen, scale = _softmax(head, qkv, buffers, place, count)
        _to_lanes(head, buffers.given, d_out, out_row, count, 1.0)
        _products(head, d_logits, qkv, values, buffers.given, seen)
        mean = broadcast(0.0)
        for key in range(seen):
            store(weights, 0, key, load(weights, 0, key) * scale)
            mean = fma(load(weights, 0, key), load(d_logits, 0, key), mean)
        for key in range(seen):
            grad = load(weights, 0, key) * (load(d_logits, 0, key) - mean)
            store(d_logits, 0, key, grad * (1 / math.sqrt(head.size)))
        _weighted_sum(head, buffers.summed, qkv, keys, d_logits, seen)
        _from_lanes(head, d_qkv, row, count, buffers.summed)
        _add_to_keys(head, d_qkv[panels:], d_logits, seen, qkv, row, count, buffers.own)
        _add_to_keys(head, d_qkv[2 * panels :], weights, seen, d_out, out_row, count, buffers.own)


@compiled
def _softmax(
    head: Head, qkv: Panels, buffers: AttentionBuffers, place: int, count: int
) -> tuple[int, Vector]:
    """Fill `buffers.weights` for `count` queries from `place`.

    Returns how many keys they see, and the factor that makes each query's weights sum to 1.
    """
    weights, seen = buffers.weights, max(head.context, place + count)
    # In base 2, whose powers are cheaper.
    _to_lanes(head, buffers.given, qkv, head.key_row + place, count, LOG2_E / math.sqrt(head.size))
    _products(head, weights, qkv, len(qkv) // 3 * LANES + head.column, buffers.given, seen)
    if head.slope:
        for key in range(seen):
            ahead = lane_numbers() + (place - key)
            distance = maximum(ahead, ahead * -1.0)
            store(weights, 0, key, fma(distance, -head.slope * LOG2_E, load(weights, 0, key)))
    for key in range(max(head.context, place + 1), seen):
        store(weights, 0, key, splice(-math.inf, load(weights, 0, key), key - place))
    best, total = broadcast(-math.inf), broadcast(0.0)
    for key in range(seen):
        best = maximum(load(weights, 0, key), best)
    for key in range(seen):
        power = exp2(load(weights, 0, key) - best)
        store(weights, 0, key, power)
        total = total + power
    return seen, 1.0 / total


@compiled
def _products(head: Head, out: Panels, qkv: Panels, column: int, given: Panels, seen: int) -> None:
    """For each key, the dot product of its part of `qkv` from `column` with each lane's vector."""
    for key in range(0, seen, TILE):
        tile, row = zero_tile(), head.key_row + key
        for at in range(column, column + head.size):
            vector = load(given, 0, at - column)
            tile = add_outer(qkv, at // LANES, row, at % LANES, LANES, vector, tile)
        store_tile(out, 0, key, tile)


@compiled
def _weighted_sum(
    head: Head, out: Panels, qkv: Panels, column: int, weights: Panels, seen: int
) -> None:
    """Sum the keys' parts of `qkv` from `column`, with each lane's `weights`."""
    for at in range(column, column + head.size, TILE):
        tile = zero_tile()
        for key in range(seen):
            vector = load(weights, 0, key)
            tile = add_outer(qkv, at // LANES, head.key_row + key, at % LANES, 1, vector, tile)
        store_tile(out, 0, at - column, tile)


@compiled
def _add_to_keys(
    head: Head,
    out: Panels,
    weights: Panels,
    seen: int,
    matrix: Panels,
    row: int,
    count: int,
    own: Panels,
) -> None:
    """Add to each key's row the sum, with its `weights`, of the head's part of `count` rows."""
    first, stop = head.key_row, head.column + head.size
    # The product runs on to the end of a tile, into the next example's rows.
    clear(weights, seen, seen + TILE)
    clear(own, count, LANES)
    for panel in range(head.column // LANES, (stop - 1) // LANES + 1):
        for query in range(count):
            below = splice(load(matrix, panel, row + query), 0.0, stop - panel * LANES)
            store(own, 0, query, splice(0.0, below, head.column - panel * LANES))
        add_product(out[panel : panel + 1], weights, own, first, first + seen, -first)


@compiled
def _to_lanes(head: Head, out: Panels, matrix: Panels, row: int, count: int, scale: float) -> None:
    """Transpose the head's columns of `count` rows, scaled. The other lanes are 0."""
    clear(out, 0, head.size)
    for at in range(head.column, head.column + head.size):
        for lane in range(count):
            out[0, at - head.column, lane] = matrix[at // LANES, row + lane, at % LANES]
    for at in range(head.size):
        store(out, 0, at, load(out, 0, at) * scale)


@compiled
def _from_lanes(head: Head, matrix: Panels, row: int, count: int, lanes: Panels) -> None:
    for at in range(head.column, head.column + head.size):
        for lane in range(count):
            matrix[at // LANES, row + lane, at % LANES] = lanes[0, at - head.column, lane]
