"""The short hash that names things in a store."""

import hashlib
import json

import numpy as np

LENGTH = 16


def digest(value: object) -> str:
    """Of JSON values and arrays, nested at will."""
    text = json.dumps(value, sort_keys=True, default=_content)
    return hashlib.sha256(text.encode()).hexdigest()[:LENGTH]


def _content(value: object) -> object:
    array = np.asarray(value)
    if array.dtype.hasobject:
        raise TypeError(f"cannot hash {type(value).__name__}")
    return [array.dtype.str, array.shape, hashlib.sha256(array.tobytes()).hexdigest()]
