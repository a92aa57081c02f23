"""Intervals from resampling seeds."""

from collections.abc import Sequence

import numpy as np

from peanobench.utils import stream

RESAMPLES = 10_000
CONFIDENCE = 0.95
# At most this many draws are held at once.
CHUNK = 2**20


def interval_of_sum(strata: Sequence[Sequence[float]]) -> tuple[float, float] | None:
    """The percentile bootstrap of the sum of the strata's means. Each has a score for each seed.

    One seed says nothing about the spread, so then there is none.
    """
    if min(map(len, strata)) < 2:
        return None
    rng, sums = stream("interval"), np.zeros(RESAMPLES)
    # Sorted, so that the order of the records cannot matter.
    for scores in map(np.array, sorted(map(sorted, strata))):
        for part in np.array_split(sums, -(-len(scores) * RESAMPLES // CHUNK)):
            part += scores[rng.integers(len(scores), size=(len(scores), len(part)))].mean(axis=0)
    low, high = np.quantile(sums, [(1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2])
    return float(low), float(high)
