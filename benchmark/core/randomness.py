"""Random streams that depend on their purpose alone."""

import hashlib
import json

import numpy as np


def stream(*purpose: str | int) -> np.random.Generator:
    """The same generator for the same `purpose`, in any process, whatever ran before."""
    digest = hashlib.sha256(json.dumps(purpose).encode()).digest()
    return np.random.default_rng(int.from_bytes(digest))
