"""Learning efficiency over several levels.

`alone[t]` is the risk at a level after training on that level only. `matrix[s][t]` is its risk
after a lifelong learner's stage s. Each may have seeds as a further, first axis.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from peanobench.data import Floats
from peanobench.metrics.efficiency import TEST_EXAMPLES, ratio_of_means
from peanobench.metrics.inputs import Runs, check_square, paired, weights_for

# Rounding in a mean must not pass for a gain.
GAIN = 1 + 1e-9


@dataclass(frozen=True, eq=False)
class Efficiency:
    """An efficiency for each level, and the weights that sum them up."""

    by_level: Floats
    weights: Floats

    @property
    def value(self) -> float:
        return float((self.weights * self.by_level).sum() / self.weights.sum())

    @property
    def log(self) -> float:
        return math.log(self.value)

    @property
    def learns(self) -> bool:
        """There is a gain under these weights."""
        return self.value > GAIN

    @property
    def weak(self) -> bool:
        """There is a gain under uniform weights."""
        return bool(self.by_level.mean() > GAIN)

    @property
    def strong(self) -> bool:
        """Every level gains, so there is a gain under any weights."""
        return bool((self.by_level > GAIN).all())


def multitask_efficiency(
    alone: Runs, together: Runs, weights: ArrayLike | None = None, examples: int = TEST_EXAMPLES
) -> Efficiency:
    """`together[t]` is the risk at a level after training on all of them."""
    single, joint = paired(alone=(alone, 1), together=(together, 1))
    return _compared(single, joint, weights, examples)


def meta_efficiency(
    alone: Runs, experienced: Runs, weights: ArrayLike | None = None, examples: int = TEST_EXAMPLES
) -> Efficiency:
    """For levels that may be new. `experienced[t]` is the risk with past levels' data too."""
    single, helped = paired(alone=(alone, 1), experienced=(experienced, 1))
    return _compared(single, helped, weights, examples)


def forward_efficiency(
    alone: Runs, matrix: Runs, weights: ArrayLike | None = None, examples: int = TEST_EXAMPLES
) -> Efficiency:
    """What each level gained from those before it."""
    single, stages = _with_matrix(alone, matrix)
    return _compared(single, stages.diagonal(axis1=1, axis2=2), weights, examples)


def backward_efficiency(
    matrix: Runs, weights: ArrayLike | None = None, examples: int = TEST_EXAMPLES
) -> Efficiency:
    """What each level gained from those after it."""
    (stages,) = paired(matrix=(matrix, 2))
    check_square(stages)
    return _compared(stages.diagonal(axis1=1, axis2=2), stages[:, -1], weights, examples)


def continual_efficiency(
    alone: Runs, matrix: Runs, weights: ArrayLike | None = None, examples: int = TEST_EXAMPLES
) -> Efficiency:
    """What each level gained by the end: its forward efficiency times its backward one."""
    single, stages = _with_matrix(alone, matrix)
    return _compared(single, stages[:, -1], weights, examples)


def lifelong_efficiency(
    alone: Runs, matrix: Runs, weights: ArrayLike | None = None, examples: int = TEST_EXAMPLES
) -> Efficiency:
    """The same after every stage, so `by_level` and `weights` are by stage and level."""
    single, stages = _with_matrix(alone, matrix)
    return _compared(single[:, None], stages, weights, examples)


def _with_matrix(alone: Runs, matrix: Runs) -> tuple[Floats, Floats]:
    single, stages = paired(alone=(alone, 1), matrix=(matrix, 2))
    check_square(stages)
    return single, stages


def _compared(above: Floats, below: Floats, weights: ArrayLike | None, examples: int) -> Efficiency:
    if above.shape[-1] != below.shape[-1]:
        raise ValueError(f"alone has {above.shape[-1]} levels, and the other {below.shape[-1]}")
    by_level = ratio_of_means(above, below, examples)
    return Efficiency(by_level, weights_for(np.shape(by_level), weights))
