"""Learning efficiency (LE): the mean risk without some extra data, over the mean risk with it.

Means are over seeds. Above 1 the extra data helped, and below 1 it harmed.

A mean risk of 0 counts as half an error among all the test examples of all the seeds. So two runs
without an error have an efficiency of 1, and every ratio is finite. That is the only use of the
argument `examples`.

A lifelong learner trains on k levels in turn, one in each *stage*. Its risks form a matrix of
shape (k, k), where `matrix[s][t]` is the risk at level t after stage s, both counted from 0.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from peanobench.data import Floats
from peanobench.metrics.inputs import Runs, align_seeds, as_weights, check_confidence, check_square
from peanobench.utils import stream

TEST_EXAMPLES = 1000
RESAMPLES = 2000
# A rounding error in a mean must not count as a gain.
MIN_GAIN = 1 + 1e-9


def learning_efficiency(without: Runs, with_source: Runs, examples: int = TEST_EXAMPLES) -> float:
    """How much source data, from another task or level, helps on one target task.

        LE = mean(without) / mean(with_source)

    This is definition 3.2 of Geisa et al. Above 1 the source helped; below 1 it harmed.

    Args:
        without: The risk on the target after training on its data alone, of shape (seeds,).
        with_source: The risk after training on the source data too, for the same seeds.
        examples: The size of the test set. A mean risk of 0 counts as 0.5 / (examples * seeds).

    Example:
        >>> learning_efficiency([0.5, 0.25], [0.125, 0.125])
        3.0
    """
    alone, helped = align_seeds(without=(without, 0), with_source=(with_source, 0))
    return float(_ratio_of_means(alone, helped, examples))


def efficiency_interval(
    without: Runs, with_source: Runs, examples: int = TEST_EXAMPLES, confidence: float = 0.95
) -> tuple[float, float]:
    """A percentile bootstrap interval for `learning_efficiency`.

    Seeds are resampled 2,000 times, each with both of its risks. The ends are the quantiles
    (1 - confidence) / 2 and (1 + confidence) / 2 of the efficiencies that result. The same
    arguments always give the same interval.

    Args:
        without: The risk without the source data, of shape (seeds,), with at least two seeds.
        with_source: The risk with it, for the same seeds.
        examples: The size of the test set, as in `learning_efficiency`.
        confidence: The confidence level, above 0 and below 1.

    Example:
        >>> efficiency_interval([0.5, 0.25], [0.125, 0.125])
        (2.0, 4.0)
    """
    check_confidence(confidence)
    alone, helped = align_seeds(without=(without, 0), with_source=(with_source, 0))
    if len(alone) < 2:
        raise ValueError("an interval needs at least two seeds")
    rng = stream("efficiency interval")
    picks = (rng.integers(len(alone), size=len(alone)) for _ in range(RESAMPLES))
    ratios = [_ratio_of_means(alone[each], helped[each], examples) for each in picks]
    low, high = np.quantile(ratios, [(1 - confidence) / 2, (1 + confidence) / 2])
    return float(low), float(high)


@dataclass(frozen=True, eq=False)
class Efficiency:
    """The learning efficiencies of several levels, and the weights that average them.

    Weak and strong learning are defined in section 5.3 of Geisa et al.

    Attributes:
        by_level: Each level's efficiency, of shape (k,). From `lifelong_efficiency` it has the
            shape (k, k), by stage and level.
        weights: Of the same shape. They sum to 1.

    Example:
        >>> result = multitask_efficiency(alone=[0.25, 0.5], together=[0.5, 0.125])
        >>> result.by_level.tolist(), result.value, result.weak, result.strong
        ([0.5, 4.0], 2.25, True, False)
    """

    by_level: Floats
    weights: Floats

    @property
    def value(self) -> float:
        """The weighted mean of `by_level`."""
        return float((self.weights * self.by_level).sum() / self.weights.sum())

    @property
    def log(self) -> float:
        """The natural logarithm of `value`, which is positive for a gain."""
        return math.log(self.value)

    @property
    def learns(self) -> bool:
        """Whether there is a gain under these weights, that is, `value` is above 1."""
        return self.value > MIN_GAIN

    @property
    def weak(self) -> bool:
        """Whether there is a gain under uniform weights."""
        return bool(self.by_level.mean() > MIN_GAIN)

    @property
    def strong(self) -> bool:
        """Whether every level gains, so that there is a gain under any weights."""
        return bool((self.by_level > MIN_GAIN).all())


def multitask_efficiency(
    alone: Runs, together: Runs, weights: ArrayLike | None = None, examples: int = TEST_EXAMPLES
) -> Efficiency:
    """What each level gains from being trained jointly with the others.

        LE[t] = mean(alone[t]) / mean(together[t])

    This is applications 5.3 and 5.4 of Geisa et al.

    Args:
        alone: Each level's risk after training on it alone, of shape (k,) or (seeds, k).
        together: Each level's risk after training on all of them, of the same shape.
        weights: Of shape (k,), summing to 1. Uniform by default.
        examples: The size of a test set, as in `learning_efficiency`.

    Example:
        >>> multitask_efficiency([0.5, 0.5], [0.25, 0.5]).by_level.tolist()
        [2.0, 1.0]
    """
    single, joint = align_seeds(alone=(alone, 1), together=(together, 1))
    return _efficiency(single, joint, weights, examples)


def meta_efficiency(
    alone: Runs, experienced: Runs, weights: ArrayLike | None = None, examples: int = TEST_EXAMPLES
) -> Efficiency:
    """What each level gains from the data of past levels, which need not include it.

        LE[t] = mean(alone[t]) / mean(experienced[t])

    This is application 5.5 of Geisa et al.

    Args:
        alone: Each level's risk after training on it alone, of shape (k,) or (seeds, k).
        experienced: Each level's risk with the past levels' data too, of the same shape.
        weights: Of shape (k,), summing to 1. Uniform by default.
        examples: The size of a test set, as in `learning_efficiency`.

    Example:
        >>> meta_efficiency([0.5, 0.5], [0.25, 0.125], weights=[0, 1]).value
        4.0
    """
    single, helped = align_seeds(alone=(alone, 1), experienced=(experienced, 1))
    return _efficiency(single, helped, weights, examples)


def forward_efficiency(
    alone: Runs, matrix: Runs, weights: ArrayLike | None = None, examples: int = TEST_EXAMPLES
) -> Efficiency:
    """Forward transfer: what each level gains from the levels that were learned before it.

        LE[t] = mean(alone[t]) / mean(matrix[t][t])

    This is application 5.6 of Geisa et al.

    Args:
        alone: Each level's risk after training on it alone, of shape (k,) or (seeds, k).
        matrix: `matrix[s][t]` is the risk at level t after stage s; (k, k) or (seeds, k, k).
        weights: Of shape (k,), summing to 1. Uniform by default.
        examples: The size of a test set, as in `learning_efficiency`.

    Example:
        >>> forward_efficiency([0.25, 0.5], [[0.25, 0.5], [0.5, 0.125]]).by_level.tolist()
        [1.0, 4.0]
    """
    single, stages = _align_with_matrix(alone, matrix)
    return _efficiency(single, stages.diagonal(axis1=1, axis2=2), weights, examples)


def backward_efficiency(
    matrix: Runs, weights: ArrayLike | None = None, examples: int = TEST_EXAMPLES
) -> Efficiency:
    """Backward transfer: what each level gains from the levels that were learned after it.

        LE[t] = mean(matrix[t][t]) / mean(matrix[-1][t])

    This is application 5.7 of Geisa et al. A value below 1 means that the level was forgotten.

    Args:
        matrix: `matrix[s][t]` is the risk at level t after stage s; (k, k) or (seeds, k, k).
        weights: Of shape (k,), summing to 1. Uniform by default.
        examples: The size of a test set, as in `learning_efficiency`.

    Example:
        >>> backward_efficiency([[0.25, 0.5], [0.5, 0.125]]).by_level.tolist()
        [0.5, 1.0]
    """
    (stages,) = align_seeds(matrix=(matrix, 2))
    check_square(stages)
    return _efficiency(stages.diagonal(axis1=1, axis2=2), stages[:, -1], weights, examples)


def continual_efficiency(
    alone: Runs, matrix: Runs, weights: ArrayLike | None = None, examples: int = TEST_EXAMPLES
) -> Efficiency:
    """What each level has gained after the last stage: its forward times its backward efficiency.

        LE[t] = mean(alone[t]) / mean(matrix[-1][t])

    This is application 5.8 of Geisa et al.

    Args:
        alone: Each level's risk after training on it alone, of shape (k,) or (seeds, k).
        matrix: `matrix[s][t]` is the risk at level t after stage s; (k, k) or (seeds, k, k).
        weights: Of shape (k,), summing to 1. Uniform by default.
        examples: The size of a test set, as in `learning_efficiency`.

    Example:
        >>> continual_efficiency([0.25, 0.5], [[0.25, 0.5], [0.5, 0.125]]).by_level.tolist()
        [0.5, 4.0]
    """
    single, stages = _align_with_matrix(alone, matrix)
    return _efficiency(single, stages[:, -1], weights, examples)


def lifelong_efficiency(
    alone: Runs, matrix: Runs, weights: ArrayLike | None = None, examples: int = TEST_EXAMPLES
) -> Efficiency:
    """What each level has gained after every stage, so that its weight can change over time.

        LE[s][t] = mean(alone[t]) / mean(matrix[s][t])

    This is application 5.9 of Geisa et al.

    Args:
        alone: Each level's risk after training on it alone, of shape (k,) or (seeds, k).
        matrix: `matrix[s][t]` is the risk at level t after stage s; (k, k) or (seeds, k, k).
        weights: Of shape (k, k), by stage and level, summing to 1. Uniform by default.
        examples: The size of a test set, as in `learning_efficiency`.

    Example:
        >>> lifelong_efficiency([0.25, 0.5], [[0.25, 0.5], [0.5, 0.125]]).by_level.tolist()
        [[1.0, 1.0], [0.5, 4.0]]
    """
    single, stages = _align_with_matrix(alone, matrix)
    return _efficiency(single[:, None], stages, weights, examples)


def _align_with_matrix(alone: Runs, matrix: Runs) -> tuple[Floats, Floats]:
    single, stages = align_seeds(alone=(alone, 1), matrix=(matrix, 2))
    check_square(stages)
    return single, stages


def _efficiency(
    without: Floats, with_data: Floats, weights: ArrayLike | None, examples: int
) -> Efficiency:
    if without.shape[-1] != with_data.shape[-1]:
        raise ValueError(
            f"alone has {without.shape[-1]} levels, and the other {with_data.shape[-1]}"
        )
    by_level = _ratio_of_means(without, with_data, examples)
    return Efficiency(by_level, as_weights(np.shape(by_level), weights))


def _ratio_of_means(numerator: Floats, denominator: Floats, examples: int) -> Floats:
    """Divide the means over the first axis, the seeds. A mean of 0 counts as half an error."""
    if not examples >= 1:
        raise ValueError(f"examples must be at least 1, not {examples}")
    half_an_error = 0.5 / (examples * len(numerator))
    means = np.stack(np.broadcast_arrays(numerator.mean(axis=0), denominator.mean(axis=0)))
    # A run without errors must not come out worse than one that has some.
    if (means == 0).any() and (small := means[(means > 0) & (means <= half_an_error)]).size:
        raise ValueError(
            f"a mean risk of {small[0]:.3g} is too small for {examples:,} test examples; "
            "give their true number as examples"
        )
    first, second = np.where(means == 0, half_an_error, means)
    return np.asarray(first / second)
