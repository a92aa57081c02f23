"""Examples as arrays, and the `Space` that says what the numbers in them mean."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any, Protocol, Self, runtime_checkable

import numpy as np
from numpy.typing import NDArray

__all__ = [
    "NO_ANSWER",
    "REJECT",
    "ByLevel",
    "Flags",
    "Floats",
    "Hypothesis",
    "Ints",
    "Levels",
    "State",
    "Word",
    "label_text",
    "mistakes",
    "ranked_counts",
    "subset",
    "word_lengths",
    "wrong_examples",
]

Ints = NDArray[np.signedinteger[Any]]
Flags = NDArray[np.bool_]
Floats = NDArray[np.floating[Any]]
Word = tuple[int, ...]

State = dict[str, Any]
"""What is stored of something trained: JSON values and NumPy arrays, nested in any way."""

FORMS = ("word", "positions", "grid", "seq2seq")

PAD = -1
"""In inputs: no symbol here. In targets: not scored. Real-valued inputs are padded with NaN."""

NO_ANSWER = -1
"""In outputs: the hypothesis has no answer. Wrong wherever it is scored."""

UNANSWERED = "?"

# What a sequence-to-sequence task gains on its way to a method: a symbol, and a label.
BLANK, END = "<blank>", "<end>"
SLOTS, AUTOREGRESSIVE = "slots", "autoregressive"

REJECT = 0
"""The label of a word that is not in the language."""


class Hypothesis(Protocol):
    """A model of one level, such as a network or an automaton: a function from inputs to labels."""

    def __call__(self, inputs: Ints, /) -> Ints:
        """Give the index of a label for each target, in the shape of the targets."""


@runtime_checkable
class ByLevel(Protocol):
    """A model that has a hypothesis for each level."""

    def at(self, level: int | None) -> Hypothesis:
        """Give the hypothesis for `level`, or for inputs whose level is not known."""


@dataclass(frozen=True)
class Space:
    """All that a method is told about a task. Arrays hold indices into `symbols` and `labels`.

    For n examples of up to T symbols, the shapes of inputs and targets depend on the form:

    - word: (n, T) and (n,). In a yes-or-no task, the first label means "reject".
    - positions: (n, T) and (n, T + 1), a label for each prefix, the empty one first.
    - grid: (n, rows, columns) both.
    - seq2seq: (n, T) and (n, U), the answers. Methods get these as `positions`, with blank slots,
      and `decoding` tells them so.

    Args:
        form: One of the four above.
        symbols: The names of the input symbols.
        labels: The names of the labels, or None if they are the numerals 0, 1, 2, ...
        real: Whether each position holds a real number for each of `symbols`, and not one of them.
            Inputs are then floats of shape (n, T, len(symbols)), padded with NaN. The form must be
            word or positions.

    Example:
        >>> Space("word", symbols="()", labels=("no", "yes")).symbols
        ('(', ')')
    """

    form: str
    symbols: tuple[str, ...]
    labels: tuple[str, ...] | None
    real: bool = False

    def __post_init__(self) -> None:
        if self.form not in FORMS:
            raise ValueError(f"form must be one of {', '.join(FORMS)}, not {self.form!r}")
        if self.real and self.form not in ("word", "positions"):
            raise ValueError(f"real inputs need the form word or positions, not {self.form}")
        # Any sequence will do, such as a string of letters or a range.
        for name in "symbols", "labels":
            if (names := getattr(self, name)) is not None:
                object.__setattr__(self, name, tuple(map(str, names)))

    @property
    def decoding(self) -> str | None:
        """For a sequence-to-sequence task as methods get it: `slots` or `autoregressive`."""
        if self.form != "positions" or not self.symbols:
            return None
        if self.symbols[-1] == BLANK:
            return SLOTS
        labels = self.labels or ()
        fed_back = labels[:1] == (END,) and self.symbols[-len(labels) :][0] == BLANK
        return AUTOREGRESSIVE if fed_back else None

    @property
    def blank(self) -> int:
        """The index of the blank, if there is a `decoding`. Later symbols are labels fed back."""
        return len(self.symbols) - (1 if self.decoding == SLOTS else len(self.labels or ()))

    @property
    def word_symbols(self) -> int:
        """The number of the task's own symbols, which leaves out the blank and what is fed back."""
        return len(self.symbols) if self.decoding is None else self.blank


def stored_space(space: Space) -> dict[str, Any]:
    """Give the fields to store or hash. `real` is left out if false, so that ids do not move."""
    return {name: each for name, each in asdict(space).items() if name != "real" or each}


@dataclass(frozen=True, eq=False)
class Batch:
    """Examples along the first axis, padded with `PAD`. `Space` gives the shapes.

    Args:
        inputs: Indices of symbols, or the vectors of a space that is `real`.
        targets: Indices of labels. A `PAD` is not scored.
        kinds: An optional name for each example, of shape (n,). Risk is also reported by kind.

    Example:
        >>> len(Batch(pad_words([[0, 1], [0]]), [1, 0]))
        2
    """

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
        if is_real(self.inputs):
            object.__setattr__(self, "inputs", self.inputs.astype(np.float32, copy=False))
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
"""The examples of each level, from the lowest level up."""


def subset(batch: Batch, picks: Ints) -> Batch:
    """Take the examples of `batch` whose indices are in `picks`, in that order.

    Example:
        >>> subset(Batch([[0], [1], [2]], [0, 1, 1]), np.array([2, 0])).targets
        array([1, 0])
    """
    kinds = None if batch.kinds is None else batch.kinds[picks]
    return Batch(batch.inputs[picks], batch.targets[picks], kinds)


def label_text(space: Space, output: int) -> str:
    """Name the label whose index is `output`, or give "?" for `NO_ANSWER`.

    Example:
        >>> label_text(Space("word", "()", ("no", "yes")), 1)
        'yes'
    """
    if output == NO_ANSWER:
        return UNANSWERED
    return str(output) if space.labels is None else space.labels[output]


def pad_words(words: Sequence[Sequence[int] | Ints]) -> Ints:
    """Put sequences of any lengths in the rows of one array, padded at the end with `PAD`.

    Args:
        words: n sequences of indices, the longest of length T. Or n arrays of real vectors.

    Returns:
        An array of shape (n, T). For vectors it is (n, T, width), padded with NaN.

    Example:
        >>> pad_words([[0, 1, 1], [1]]).tolist()
        [[0, 1, 1], [1, -1, -1]]
    """
    if len(words) and np.ndim(words[0]) == 2:
        return _join_padded([np.asarray(word, dtype=np.float32)[None] for word in words])
    padded = np.full((len(words), max(map(len, words), default=0)), PAD, dtype=np.int64)
    for row, word in zip(padded, words, strict=True):
        row[: len(word)] = word
    return padded.astype(np.int16) if padded.max(initial=0) < 2**15 else padded


def word_lengths(inputs: Ints) -> Ints:
    """Count the symbols of each padded word: from shape (n, T) to (n,).

    Example:
        >>> word_lengths(pad_words([[0, 1, 1], [1]]))
        array([3, 1])
    """
    lengths: Ints = (~np.isnan(inputs[..., 0]) if is_real(inputs) else inputs != PAD).sum(axis=1)
    return lengths


def is_real(inputs: Ints | Floats) -> bool:
    return inputs.dtype.kind == "f" and inputs.ndim > 2


def ranked_counts(space: Space, inputs: Ints) -> Ints:
    """For each word and symbol, count the other symbols that are rarer: (n, T) to (n, symbols).

    That tells which of a word's counts are equal or larger, and nothing of its order.

    Example:
        >>> ranked_counts(Space("word", "ab", "01"), pad_words([[0, 0, 1], [1, 0]])).tolist()
        [[1, 0], [0, 0]]
    """
    counts = np.column_stack([(inputs == each).sum(axis=1) for each in range(len(space.symbols))])
    return np.column_stack([(counts < each[:, None]).sum(axis=1) for each in counts.T])


def distinct_rows(batch: Batch) -> tuple[Ints, Ints]:
    """Give the rows at which an example first occurs, in order, and how often each occurs."""
    parts = (
        np.ascontiguousarray(each).reshape(len(batch), -1) for each in (batch.inputs, batch.targets)
    )
    rows = np.hstack([each.view(np.uint8) for each in parts])
    _, firsts, counts = np.unique(
        rows.view(f"V{rows.shape[1]}"), return_index=True, return_counts=True
    )
    order = firsts.argsort()
    return firsts[order], counts[order]


def input_keys(inputs: Ints) -> list[bytes]:
    """Give each input a key for sets and dicts, which is the same however it is padded."""
    if is_real(inputs):
        return [
            row[:length].tobytes() for row, length in zip(inputs, word_lengths(inputs), strict=True)
        ]
    rows = np.subtract(inputs.reshape(len(inputs), -1), PAD, dtype=np.int32, order="C")
    # NumPy's strings drop the zeros at their end.
    return (
        list(rows.view(f"S{rows[:1].nbytes}").ravel().tolist()) if rows.size else [b""] * len(rows)
    )


def mistakes(outputs: Ints, targets: Ints) -> Flags:
    """Mark the scored positions that are wrong, with one row for each example.

    Example:
        >>> mistakes(np.array([[1, 1, 1]]), np.array([[1, 0, PAD]])).tolist()
        [[False, True, False]]
    """
    if outputs.shape != targets.shape:
        raise ValueError(f"outputs of shape {outputs.shape} for targets of shape {targets.shape}")
    wrong: Flags = (outputs != targets) & (targets != PAD)
    return wrong.reshape(len(targets), -1)


def wrong_examples(outputs: Ints, targets: Ints) -> Flags:
    """Mark the examples that are wrong at any scored position. The mean of this is the risk.

    Args:
        outputs: A hypothesis's answers, in the shape of `targets`.
        targets: The right answers, with n examples along the first axis.

    Returns:
        Truth values, of shape (n,).

    Example:
        >>> wrong_examples(np.array([[1, 1], [1, 1]]), np.array([[1, 0], [1, PAD]])).tolist()
        [True, False]
    """
    return np.asarray(mistakes(outputs, targets).any(axis=1))


def _join_padded(arrays: list[NDArray[Any]]) -> Ints:
    shape = np.max([array.shape for array in arrays], axis=0)
    padded = []
    for array in arrays:
        margins = [(0, 0), *((0, missing) for missing in (shape - array.shape)[1:])]
        padded.append(np.pad(array, margins, constant_values=np.nan if is_real(array) else PAD))
    return np.concatenate(padded)
