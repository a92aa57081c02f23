"""Summaries of risk by level."""

from collections.abc import Mapping

import numpy as np


def degradation(risk: Mapping[int, float], depth: int, decay: float = 1.0) -> float:
    """DGR: the weighted mean risk over the levels above `depth`, up to the last in `risk`.

    Each level weighs `decay` times the one before. Gaps in `risk` are interpolated linearly.
    """
    tested = sorted(level for level in risk if level > depth)
    if not tested:
        raise ValueError(f"no risk above depth {depth}")
    levels = np.arange(depth + 1, tested[-1] + 1)
    risks = np.interp(levels, tested, [risk[level] for level in tested])
    return float(np.average(risks, weights=decay ** (levels - levels[0])))


def reach(risk: Mapping[int, float], threshold: float = 0.01) -> int:
    """The last level up to which risk stays under `threshold`; 0 if the first is not."""
    reached = 0
    for level in sorted(risk):
        if not risk[level] < threshold:
            break
        reached = level
    return reached
