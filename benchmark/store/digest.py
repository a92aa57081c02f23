"""The short hash that names things in a store."""

import hashlib
import json

LENGTH = 16


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:LENGTH]
