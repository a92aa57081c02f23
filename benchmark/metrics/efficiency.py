"""Learning efficiency (Geisa et al.): mean risk without some data, over mean risk with it.

The one rule for zero errors: a mean risk of 0 counts as half an error among all the test examples
of all the seeds. So two runs without an error have an efficiency of 1, and every ratio is finite.
"""

import numpy as np

from peanobench.data import Floats
from peanobench.metrics.inputs import Runs, check_confidence, paired
from peanobench.utils import stream

TEST_EXAMPLES = 1000
RESAMPLES = 2000


def learning_efficiency(without: Runs, with_source: Runs, examples: int = TEST_EXAMPLES) -> float:
    """Transfer, from each seed's risk on the target. Above 1 the source helped; below, it harmed.

    `examples` is the size of the test set, which matters only where a mean risk is 0.
    """
    alone, helped = paired(without=(without, 0), with_source=(with_source, 0))
    return float(ratio_of_means(alone, helped, examples))


def efficiency_interval(
    without: Runs, with_source: Runs, examples: int = TEST_EXAMPLES, confidence: float = 0.95
) -> tuple[float, float]:
    """The percentile bootstrap of `learning_efficiency`. It resamples seeds, in their pairs."""
    check_confidence(confidence)
    alone, helped = paired(without=(without, 0), with_source=(with_source, 0))
    if len(alone) < 2:
        raise ValueError("an interval needs at least two seeds")
    rng = stream("efficiency interval")
    picks = (rng.integers(len(alone), size=len(alone)) for _ in range(RESAMPLES))
    ratios = [ratio_of_means(alone[each], helped[each], examples) for each in picks]
    low, high = np.quantile(ratios, [(1 - confidence) / 2, (1 + confidence) / 2])
    return float(low), float(high)


def ratio_of_means(above: Floats, below: Floats, examples: int) -> Floats:
    """Over the first axis, which has the seeds."""
    if not examples >= 1:
        raise ValueError(f"examples must be at least 1, not {examples}")
    half_an_error = 0.5 / (examples * len(above))
    means = np.stack(np.broadcast_arrays(above.mean(axis=0), below.mean(axis=0)))
    # Otherwise no errors would count for more than some.
    if (means == 0).any() and (small := means[(means > 0) & (means <= half_an_error)]).size:
        raise ValueError(
            f"a mean risk of {small[0]:.3g} is too small for {examples:,} test examples; "
            "give their true number as examples"
        )
    first, second = np.where(means == 0, half_an_error, means)
    return np.asarray(first / second)
