"""Learnability: how often, over draws of the training data, something holds."""

import math
from dataclasses import dataclass

import numpy as np

from peanobench.data import Flags
from peanobench.metrics.inputs import Runs, check_confidence, check_share, paired

# In floating point, 0.3 - 0.2 is less than 0.1.
ROUNDING = 1e-12


@dataclass(frozen=True)
class Learnability:
    """On how many seeds it held, and the least probability of that which those seeds allow."""

    successes: int
    seeds: int
    lower_bound: float

    @property
    def estimate(self) -> float:
        return self.successes / self.seeds

    def shown(self, delta: float) -> bool:
        """Whether the seeds show that it holds with a probability of at least 1 - `delta`."""
        check_share("delta", delta)
        return self.lower_bound >= 1 - delta


def inductive_learnability(
    base: Runs, successor: Runs, epsilon: float, confidence: float = 0.95
) -> Learnability:
    """From each seed's DGR for h_k, and with the successor: it gains at least `epsilon`."""
    check_share("epsilon", epsilon)
    before, after = paired(base=(base, 0), successor=(successor, 0))
    return _counted(before - after >= epsilon - ROUNDING, confidence)


def weak_ood_learnability(
    without: Runs, with_source: Runs, confidence: float = 0.95
) -> Learnability:
    """From each seed's risks: it is lower with the source data than without."""
    alone, helped = paired(without=(without, 0), with_source=(with_source, 0))
    return _counted(helped < alone - ROUNDING, confidence)


def strong_ood_learnability(
    risk: Runs, epsilon: float, best_risk: float = 0.0, confidence: float = 0.95
) -> Learnability:
    """From each seed's risk: it is less than `epsilon` above the best there can be."""
    check_share("epsilon", epsilon)
    check_share("best_risk", best_risk)
    (risks,) = paired(risk=(risk, 0))
    return _counted(risks - best_risk < epsilon - ROUNDING, confidence)


def binomial_lower_bound(successes: int, trials: int, confidence: float = 0.95) -> float:
    """The exact, one-sided bound of Clopper and Pearson."""
    check_confidence(confidence)
    if not 0 <= successes <= trials or trials < 1 or successes % 1 or trials % 1:
        raise ValueError(f"there cannot be {successes} successes in {trials} trials")
    if not successes:
        return 0.0
    counts = np.arange(1, trials + 1)
    log_ways = np.cumsum(np.log((trials + 1 - counts) / counts))[counts >= successes]
    counts = counts[counts >= successes]
    low, high = 0.0, 1.0
    while low < (chance := (low + high) / 2) < high:
        logs = log_ways + counts * math.log(chance) + (trials - counts) * math.log1p(-chance)
        as_many_or_more = np.exp(logs).sum()
        low, high = (chance, high) if as_many_or_more < 1 - confidence else (low, chance)
    return low


def _counted(held: Flags, confidence: float) -> Learnability:
    successes, seeds = int(held.sum()), len(held)
    return Learnability(successes, seeds, binomial_lower_bound(successes, seeds, confidence))
