"""Summaries of risk by level."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from peanobench.metrics.inputs import check_share, risks, weights_for

RiskByLevel = Mapping[Any, float] | ArrayLike
"""Under the levels as keys, as in a record, or in order from level 1."""


def degradation(
    risk: RiskByLevel, depth: int, decay: float = 1.0, *, weights: ArrayLike | None = None
) -> float:
    """DGR: the weighted mean risk over the levels above `depth`, up to the last in `risk`.

    Each level weighs `decay` times the one before, unless `weights` has one for each. Gaps in
    `risk` are interpolated linearly.
    """
    check_share("decay", decay)
    tested = {level: value for level, value in _by_level(risk).items() if level > depth}
    if not tested:
        raise ValueError(f"no risk above depth {depth}")
    levels = np.arange(depth + 1, max(tested) + 1)
    filled = np.interp(levels, list(tested), list(tested.values()))
    if weights is None:
        return float(np.average(filled, weights=decay ** (levels - levels[0])))
    if decay != 1:
        raise ValueError("give weights or a decay, not both")
    return float(filled @ weights_for(filled.shape, weights))


def reach(risk: RiskByLevel, threshold: float = 0.01) -> int:
    """The last level up to which risk stays under `threshold`; 0 if the first is not."""
    check_share("threshold", threshold)
    reached = 0
    for level, value in _by_level(risk).items():
        if value >= threshold:
            break
        reached = level
    return reached


def _by_level(risk: RiskByLevel) -> dict[int, float]:
    values = risks("risk", list(risk.values()) if isinstance(risk, Mapping) else risk)
    if values.ndim != 1:
        raise ValueError(f"risk has shape {values.shape}; it needs one value for each level")
    levels = map(int, risk) if isinstance(risk, Mapping) else range(1, len(values) + 1)
    return dict(sorted(zip(levels, values.tolist(), strict=True)))
