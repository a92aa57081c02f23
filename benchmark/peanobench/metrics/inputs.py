"""Converting the arguments of the measures to arrays, and rejecting those that are invalid."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from peanobench.data import Floats

Runs = ArrayLike | Mapping[Any, ArrayLike]
"""Risks with seeds along the first axis, or in a dict by seed. A single run needs neither."""


def as_numbers(name: str, values: Any) -> Floats:
    """Convert the argument called `name` to a non-empty array of finite floats."""
    try:
        array = np.asarray(values, dtype=float)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must be an array of numbers, with rows of one length") from error
    if not array.size:
        raise ValueError(f"{name} is empty")
    if not np.isfinite(array).all():
        raise ValueError(f"{name} has NaN, infinite or missing values")
    return array


def as_risks(name: str, values: Any) -> Floats:
    """Like `as_numbers`, for values that must lie from 0 to 1."""
    array = as_numbers(name, values)
    if (outside := array[(array < 0) | (array > 1)]).size:
        raise ValueError(f"{name} has {outside[0]}, and a risk is a share from 0 to 1")
    return array


def align_seeds(**arguments: tuple[Runs, int]) -> list[Floats]:
    """Convert each argument to an array of shape (seeds, ...), with the same seeds in all.

    Args:
        **arguments: Under its name for error messages, each argument's risks and the number of
            axes that a single seed's risks have.
    """
    keyed = {name: runs for name, (runs, _) in arguments.items() if isinstance(runs, Mapping)}
    seeds = dict.fromkeys(seed for runs in keyed.values() for seed in runs)
    if keyed and len(keyed) < len(arguments):
        raise ValueError(f"unpaired seeds: only {', '.join(keyed)} has them as keys")
    for name, runs in keyed.items():
        if missing := [seed for seed in seeds if seed not in runs]:
            raise ValueError(f"unpaired seeds: {name} lacks seed {missing[0]!r}")
    arrays = []
    for name, (values, axes) in arguments.items():
        array = as_risks(name, [keyed[name][seed] for seed in seeds] if keyed else values)
        if array.ndim not in (axes, axes + 1):
            raise ValueError(
                f"{name} has shape {array.shape}; it needs {axes} axes, or seeds and {axes} more"
            )
        arrays.append(array if array.ndim > axes else array[None])
    if len({len(array) for array in arrays}) > 1:
        counts = (f"{name} has {len(array)}" for name, array in zip(arguments, arrays, strict=True))
        raise ValueError(f"unpaired seeds: {', '.join(counts)}")
    return arrays


def as_weights(shape: tuple[int, ...], weights: ArrayLike | None) -> Floats:
    """Check that `weights` has `shape` and is a distribution. None gives uniform weights."""
    if weights is None:
        return np.full(shape, 1 / np.prod(shape))
    array = as_numbers("weights", weights)
    if array.shape != shape:
        raise ValueError(f"weights has shape {array.shape}, and must have {shape}")
    if (array < 0).any():
        raise ValueError(f"weights cannot be negative, and one is {array.min()}")
    if abs(array.sum() - 1) > 1e-6:
        raise ValueError(f"weights must sum to 1, and these sum to {array.sum():.7g}")
    return array


def check_square(matrix: Floats) -> None:
    if (stages := matrix.shape[-2]) != (levels := matrix.shape[-1]):
        raise ValueError(f"matrix has {stages} stages and {levels} levels; it needs one for each")


def check_fraction(name: str, value: float) -> None:
    if not 0 <= value <= 1:
        raise ValueError(f"{name} must be from 0 to 1, not {value}")


def check_confidence(confidence: float) -> None:
    if not 0 < confidence < 1:
        raise ValueError(f"confidence must be above 0 and below 1, not {confidence}")
