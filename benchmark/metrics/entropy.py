"""The entropy of a sample."""

from collections import Counter
from typing import Any

import numpy as np


def entropy(counts: Counter[Any]) -> float:
    """In bits, of the frequencies. It cannot pass the logarithm of the sample's size."""
    shares = np.array(list(counts.values())) / counts.total()
    return float(shares @ np.log2(1 / shares))
