"""What a lifelong learner loses."""

import numpy as np

from peanobench.metrics.inputs import Runs, check_square, paired


def forgetting(matrix: Runs) -> float:
    """How far a level's final risk lies above its lowest since it was learned.

    `matrix[s][t]` is the risk at level t + 1 after stage s + 1. The last stage is left out of that
    lowest, so a gain is negative. The mean is over seeds, and over all levels but the last.
    """
    (runs,) = paired(matrix=(matrix, 2))
    check_square(runs)
    if (levels := runs.shape[1] - 1) == 0:
        raise ValueError("forgetting needs at least two stages")
    lost = [runs[:, -1, level] - runs[:, level:-1, level].min(axis=1) for level in range(levels)]
    return float(np.mean(lost))
