"""A `State` as the bytes of one .npz file, without pickle."""

import io
import json
from typing import Any

import numpy as np

from peanobench.data import State

# The member that holds the JSON, and the key that stands in it for an array.
OUTLINE = "outline"
ARRAY = "$array"


def pack(state: State) -> bytes:
    members: dict[str, Any] = {}

    def set_aside(array: object) -> object:
        if isinstance(array, np.generic):
            return array.item()
        if not isinstance(array, np.ndarray):
            raise TypeError(f"a state holds JSON values and arrays, not {type(array).__name__}")
        name = str(len(members))
        members[name] = array
        return {ARRAY: name}

    outline = json.dumps(state, default=set_aside)
    members[OUTLINE] = np.frombuffer(outline.encode(), dtype=np.uint8)
    buffer = io.BytesIO()
    np.savez_compressed(buffer, allow_pickle=False, **members)
    return buffer.getvalue()


def unpack(packed: bytes, only: str | None = None) -> State:
    """With `only`, the arrays under any other key are not read, and the key is left out."""
    with np.load(io.BytesIO(packed), allow_pickle=False) as members:
        outline = members[OUTLINE].tobytes()
        if only is not None:
            outline = json.dumps({only: dict(json.loads(outline)).get(only)})
        state: State = json.loads(
            outline, object_hook=lambda node: members[node[ARRAY]] if ARRAY in node else node
        )
    return state


def as_stored(state: State) -> State:
    """Copy `state` as it will be when read back: with lists for tuples, and strings for keys."""
    copied: State = unpack(pack({"state": state}))["state"]
    return copied
