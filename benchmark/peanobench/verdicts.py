"""Verdicts: how far a step or a program can be trusted above its training levels."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from peanobench.data import Levels, Space

CHECKED, UNCHECKED, REFUTED = "checked", "unchecked", "refuted"
# Only a program gets these: its errors look like noise, or there is no program.
CONSISTENT, NOT_FOUND = "consistent", "not found"

# The fewest levels of which the last can be held out, and still leave two steps to learn from.
LEVELS_TO_CHECK = 4


def with_doubt(report: Mapping[str, Any], doubt: str | None) -> dict[str, Any]:
    """Turn a successor's verdict from checked to unchecked, if there is a `doubt` about its models.

    Its test shows only that the step fits the models, which is worth no more than they are.
    """
    if doubt is None or report.get("verdict") != CHECKED:
        return dict(report)
    grounds = ", but ".join(filter(None, [report.get("grounds"), doubt]))
    return {**report, "verdict": UNCHECKED, "grounds": grounds}


def unseen_symbol(space: Space, data: Levels) -> str | None:
    """Say so if the data of the last level, whose automaton will be grown, lacks a symbol."""
    if not data:
        return None
    missing = np.setdiff1d(range(len(space.symbols)), data[max(data)].inputs)
    if len(missing) == 0:
        return None
    return f"no training example of level {max(data)} has the symbol {space.symbols[missing[0]]!r}"


def wrong_training_level(risk: Mapping[int, float], depth: int, threshold: float) -> str | None:
    """Say so if the method gets test examples wrong at a level that it was trained on."""
    wrong = (level for level in risk if level <= depth and risk[level] >= threshold)
    if (level := next(wrong, None)) is None:
        return None
    return f"its risk on the test examples of training level {level} is {risk[level]:.3f}"
