"""Continuing a sequence of counts, so that a limit can be seen coming."""

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

MAX_ORDER = 6


def continued(totals: Sequence[int]) -> Iterator[int]:
    """`totals` and then what follows, for ever.

    Their increments follow the shortest linear recurrence that fits the latest of them, which is
    exact for polynomial and exponential growth. If none does, a polynomial stands in, which
    errs on the low side.
    """
    yield from totals
    total, added = totals[-1], [high - low for low, high in pairwise(totals)] or [0]
    weights = _recurrence(added)
    while True:
        recent = added[-len(weights) :]
        added = [*recent, sum(w * each for w, each in zip(weights, recent, strict=True))]
        total += added[-1]
        yield total


def _recurrence(terms: list[int]) -> list[int]:
    for order in range(1, MAX_ORDER + 1):
        # Any weights can be found for `order` equations, so it takes one more to test them.
        if len(latest := terms[-2 * order - 3 :]) <= 2 * order:
            break
        windows = sliding_window_view(np.array(latest), order + 1)
        weights = np.linalg.lstsq(windows[:, :-1], windows[:, -1])[0].round().astype(int)
        if np.array_equal(windows[:, :-1] @ weights, windows[:, -1]):
            return list(weights.tolist())
    order = 1
    while order < min(len(terms), MAX_ORDER) and np.diff(terms, order).min() > 0:
        order += 1
    return [(-1) ** (back + 1) * math.comb(order, back) for back in range(order, 0, -1)]
