"""General statistics: the binomial distribution, a bootstrap interval, and entropy."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from peanobench.data import Floats
from peanobench.metrics.inputs import check_confidence
from peanobench.utils import stream

RESAMPLES = 10_000
CONFIDENCE = 0.95
# At most this many draws are held in memory at once.
CHUNK_SIZE = 2**20


def log_choose(n: int) -> Floats:
    """The natural logarithm of C(n, k), for each k from 0 to n."""
    counts = np.arange(1, n + 1)
    return np.concatenate([[0], np.cumsum(np.log((n + 1 - counts) / counts))])


def binomial_tail(successes: int, trials: int, p: float) -> float:
    """The probability of at least so many successes, if each trial has the probability `p`."""
    if not 0 < p < 1:
        return float(p >= 1 and successes <= trials)
    counts = np.arange(trials + 1)
    log_pmf = log_choose(trials) + counts * math.log(p) + (trials - counts) * math.log1p(-p)
    return float(np.exp(log_pmf[counts >= successes]).sum())


def binomial_lower_bound(successes: int, trials: int, confidence: float = 0.95) -> float:
    """The exact, one-sided lower confidence bound on a probability of success.

    This is the Clopper-Pearson bound: the p that solves

        P[Binomial(trials, p) >= successes] = 1 - confidence

    Args:
        successes: How many trials succeeded. With none, the bound is 0.
        trials: The number of independent trials, at least 1.
        confidence: The confidence level, above 0 and below 1.

    Example:
        >>> round(binomial_lower_bound(10, 10), 2)
        0.74
    """
    check_confidence(confidence)
    if not 0 <= successes <= trials or trials < 1 or successes % 1 or trials % 1:
        raise ValueError(f"there cannot be {successes} successes in {trials} trials")
    if not successes:
        return 0.0
    # The tail grows with p, so bisect until no float is left between the two ends.
    low, high = 0.0, 1.0
    while low < (p := (low + high) / 2) < high:
        low, high = (p, high) if binomial_tail(successes, trials, p) < 1 - confidence else (low, p)
    return low


def bootstrap_interval(strata: Sequence[Sequence[float]]) -> tuple[float, float] | None:
    """A 95% percentile bootstrap interval for the sum of several means.

    Args:
        strata: Groups of scores, with one score for each seed. Each group is resampled by itself.
            With a single group, the interval is for its mean.

    Returns:
        The interval's ends, or None if a group has only one seed and so shows no spread.
    """
    if min(map(len, strata)) < 2:
        return None
    rng, sums = stream("interval"), np.zeros(RESAMPLES)
    # Sorted, so that the order of the records cannot matter.
    for scores in map(np.array, sorted(map(sorted, strata))):
        for part in np.array_split(sums, -(-len(scores) * RESAMPLES // CHUNK_SIZE)):
            part += scores[rng.integers(len(scores), size=(len(scores), len(part)))].mean(axis=0)
    low, high = np.quantile(sums, [(1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2])
    return float(low), float(high)


def entropy(counts: Counter[Any]) -> float:
    """The entropy of a sample's frequencies, in bits. It is at most log2 of the sample's size."""
    shares = np.array(list(counts.values())) / counts.total()
    return float(shares @ np.log2(1 / shares))
