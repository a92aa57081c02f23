"""Examples, and the space they live in."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.signedinteger[Any]]
Flags = NDArray[np.bool_]
Floats = NDArray[np.floating[Any]]
Word = tuple[int, ...]

FORMS = ("word", "positions", "grid", "seq2seq")

PAD = -1
"""In inputs: no symbol here. In targets: not scored."""

NO_ANSWER = -1
"""In outputs: the hypothesis has no answer. Wrong wherever it is scored."""

UNANSWERED = "?"

REJECT = 0
"""The label of a word that is not in the language."""


@dataclass(frozen=True)
class Space:
    """All that a method is told about a task. Arrays hold indices into `symbols` and `labels`.

    For n examples of up to T symbols, the shapes of inputs and targets are, by `form`:

    - word: (n, T) and (n,). The first label means "reject".
    - positions: (n, T) and (n, T + 1), a label for each prefix, the empty one first.
    - grid: (n, rows, columns) both.
    - seq2seq: (n, T) and (n, U), the answers. Methods get these as `positions`, with blank slots.

    `labels` is None for the numerals 0, 1, 2, ..., which have an order and no end.
    """

    form: str
    symbols: tuple[str, ...]
    labels: tuple[str, ...] | None

    def __post_init__(self) -> None:
        if self.form not in FORMS:
            raise ValueError(f"form must be one of {', '.join(FORMS)}, not {self.form!r}")
        # Any sequence will do, such as a string of letters or a range.
        for name in "symbols", "labels":
            if (names := getattr(self, name)) is not None:
                object.__setattr__(self, name, tuple(map(str, names)))


@dataclass(frozen=True, eq=False)
class Batch:
    """Examples along the first axis, padded with -1. Risk is also reported for each of `kinds`."""

    inputs: Ints
    targets: Ints
    kinds: NDArray[np.str_] | None = None

    def __post_init__(self) -> None:
        # Lists and truth values are what a sampler most easily makes.
        for name in "inputs", "targets", "kinds":
            if (given := getattr(self, name)) is not None:
                array = np.asarray(given)
                object.__setattr__(
                    self, name, array.astype(int) if array.dtype.kind in "bu" else array
                )
        if len(self.inputs) != len(self.targets):
            raise ValueError(f"{len(self.inputs)} inputs but {len(self.targets)} targets")
        if self.kinds is not None and len(self.kinds) != len(self.inputs):
            raise ValueError(f"{len(self.inputs)} inputs but {len(self.kinds)} kinds")

    def __len__(self) -> int:
        return len(self.inputs)

    @classmethod
    def join(cls, batches: Iterable["Batch"]) -> Self:
        """All the examples of `batches`, padded to one shape."""
        parts = list(batches)
        kinds = [part.kinds for part in parts if part.kinds is not None]
        return cls(
            _join_padded([part.inputs for part in parts]),
            _join_padded([part.targets for part in parts]),
            np.concatenate(kinds) if len(kinds) == len(parts) else None,
        )


Levels = Mapping[int, Batch]


def subset(batch: Batch, picks: Ints) -> Batch:
    kinds = None if batch.kinds is None else batch.kinds[picks]
    return Batch(batch.inputs[picks], batch.targets[picks], kinds)


def label_text(space: Space, output: int) -> str:
    if output == NO_ANSWER:
        return UNANSWERED
    return str(output) if space.labels is None else space.labels[output]


def pad_words(words: Sequence[Sequence[int] | Ints]) -> Ints:
    """Words as the rows of one array, padded with -1."""
    padded = np.full((len(words), max(map(len, words), default=0)), PAD, dtype=np.int64)
    for row, word in zip(padded, words, strict=True):
        row[: len(word)] = word
    return padded.astype(np.int16) if padded.max(initial=0) < 2**15 else padded


def word_lengths(inputs: Ints) -> Ints:
    lengths: Ints = (inputs != PAD).sum(axis=1)
    return lengths


def input_keys(inputs: Ints) -> list[bytes]:
    """Equal for equal inputs, however they are padded."""
    rows = np.subtract(inputs.reshape(len(inputs), -1), PAD, dtype=np.int32)
    return [row.tobytes().rstrip(b"\0") for row in rows]


def mistakes(outputs: Ints, targets: Ints) -> Flags:
    """Which scored positions are wrong: a row for each example, whatever the form."""
    if outputs.shape != targets.shape:
        raise ValueError(f"outputs of shape {outputs.shape} for targets of shape {targets.shape}")
    wrong: Flags = (outputs != targets) & (targets != PAD)
    return wrong.reshape(len(targets), -1)


def wrong_examples(outputs: Ints, targets: Ints) -> Flags:
    """An example is wrong if any of its scored positions is."""
    return np.asarray(mistakes(outputs, targets).any(axis=1))


def _join_padded(arrays: list[Ints]) -> Ints:
    shape = np.max([array.shape for array in arrays], axis=0)
    padded = []
    for array in arrays:
        margins = [(0, 0), *((0, missing) for missing in (shape - array.shape)[1:])]
        padded.append(np.pad(array, margins, constant_values=PAD))
    return np.concatenate(padded)
