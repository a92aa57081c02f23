"""Theorems 4.3 and 4.4 of Geisa et al., by simulation.

X is uniform on [0, 1], and its label is whether it lies above some z. The learner has no target
data. It puts its threshold at the largest source point that is labelled 0.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np

from peanobench.data import Floats
from peanobench.metrics import (
    Learnability,
    binomial_lower_bound,
    efficiency_interval,
    learning_efficiency,
    strong_ood_learnability,
    weak_ood_learnability,
)
from peanobench.reproduction.comparison import Comparison
from peanobench.utils import stream

DRAWS = 20_000
SOURCE_POINTS = 2000
RISK_WITHOUT_DATA = np.full(DRAWS, 0.5)


def comparisons(seed: int) -> list[Comparison]:
    return [*_transfer_but_not_weak(seed), *_weak_but_not_strong(seed)]


def learned_thresholds(sources: Floats, points: int, rng: np.random.Generator) -> Floats:
    """For a training set drawn from each source z."""
    samples = ((z, rng.random(points)) for z in sources)
    return np.array([x.max(where=x <= z, initial=0) for z, x in samples])


def _transfer_but_not_weak(seed: int) -> Iterator[Comparison]:
    rng = stream("transfer theory", "4.3", seed)
    # Stratified: a tossed coin would be nearly all of the noise. The intervals still allow for it.
    sources = np.resize([0.7, 0.1], DRAWS)
    # The labels are wrong between the two thresholds, and X is uniform.
    risks = abs(learned_thresholds(sources, SOURCE_POINTS, rng) - 0.8)
    efficiency = learning_efficiency(RISK_WITHOUT_DATA, risks)
    low, high = efficiency_interval(RISK_WITHOUT_DATA, risks)
    figure = partial(Comparison, "4.3", "source 0.7 or 0.1, target 0.8")
    yield figure("mean risk", 0.4, float(risks.mean()), 0.5 / high, 0.5 / low)
    yield figure("learning efficiency", 1.25, efficiency, low, high)
    improves = weak_ood_learnability(RISK_WITHOUT_DATA, risks)
    yield figure("P(better than chance)", 0.5, *_with_interval(improves))


def _weak_but_not_strong(seed: int) -> Iterator[Comparison]:
    rng = stream("transfer theory", "4.4", seed)
    thresholds = learned_thresholds(np.full(DRAWS, 0.6), SOURCE_POINTS, rng)
    for target in 0.7, 0.8, 0.9, 1.0:
        risks = abs(thresholds - target)
        figure = partial(Comparison, "4.4", f"source 0.6, target {target}")
        improves = weak_ood_learnability(RISK_WITHOUT_DATA, risks)
        yield figure("P(better than chance)", 1.0, *_with_interval(improves))
        yield figure("P(within 0.01)", 0.0, *_with_interval(strong_ood_learnability(risks, 0.01)))


def _with_interval(count: Learnability) -> tuple[float, float, float]:
    low = binomial_lower_bound(count.successes, count.seeds, 0.975)
    high = 1 - binomial_lower_bound(count.seeds - count.successes, count.seeds, 0.975)
    return count.estimate, low, high
