"""Asking a task for its hints about a batch of words, as the tensors that a model takes."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor

from peanobench.errors import BadInput

Hints = Mapping[str, Callable[[Any], Any]]
"""A task's hints by name. Each maps one word to an integer, or to one for each position."""


def hint_tensors(hints: Hints, inputs: Tensor, in_word: Tensor, places: slice) -> dict[str, Tensor]:
    """A hint sees only the symbols `in_word`. One for each position is cut to `places`."""
    rows = zip(inputs.cpu().numpy(), in_word.cpu().numpy(), strict=True)
    words = [row[kept] for row, kept in rows]
    return {
        name: torch.from_numpy(_joined(name, list(map(hint, words)), places)).to(inputs.device)
        for name, hint in hints.items()
    }


def _joined(name: str, hints: list[Any], places: slice) -> np.ndarray:
    """Make one array of the words' hints. The start token gets 0, as does what they lack."""
    arrays = list(map(np.asarray, hints))
    for each in arrays:
        if (
            each.ndim != arrays[0].ndim
            or each.ndim > 1
            or (each.size and each.dtype.kind not in "iu")
        ):
            raise BadInput(
                f"the task's hint_{name} gave {each.tolist()!r}; it must give an integer for "
                "every word, or for every word a list of integers"
            )
    if arrays and arrays[0].ndim == 0:
        return np.array(arrays, dtype=np.int64)
    joined = np.zeros((len(arrays), places.stop), dtype=np.int64)
    for row, each in zip(joined, arrays, strict=True):
        row[1 : len(each) + 1] = each[: places.stop - 1]
    return joined[:, places]
