"""Which levels are tested."""

import numpy as np

MAX_TESTED_LEVELS = 64


def levels_to_test(depth: int, horizon: int) -> list[int]:
    """The training levels, and all above them up to the horizon if they are few enough.

    Otherwise the nearer half are consecutive, and the rest spread geometrically to the horizon.
    """
    if horizon - depth <= MAX_TESTED_LEVELS:
        return list(range(1, horizon + 1))
    near = depth + MAX_TESTED_LEVELS // 2
    far = np.geomspace(near + 1, horizon, MAX_TESTED_LEVELS // 2).round().astype(int)
    return sorted({*range(1, near + 1), *far.tolist()})
