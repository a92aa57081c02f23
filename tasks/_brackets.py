"""What the two dyck1 tasks share. A word is a walk: "(" goes one up and ")" one down."""

from collections.abc import Callable, Sequence

import numpy as np

from peanobench import PAD, Automaton, Batch, Space, Transducer, pad_words
from peanobench.data import Ints

OPEN, CLOSE = 0, 1
SPACE = Space("word", symbols=("(", ")"), labels=("0", "1"))
VALID = "valid"
CORRUPTIONS = ("delete", "insert", "flip", "splice")

OUTSIDE, INSIDE = 0, 1
# Copies a word, and wraps parts of it in one more pair. One part would not do for (())(()).
WRAPPING = Transducer(
    [
        *((state, each, [each], state, 1) for state in (OUTSIDE, INSIDE) for each in (OPEN, CLOSE)),
        (OUTSIDE, None, [OPEN], INSIDE, 0.15),
        (INSIDE, None, [CLOSE], OUTSIDE, 0.15),
    ],
    finals={OUTSIDE},
)

DrawValid = Callable[[Ints], Ints]
"""Draws one valid word, not empty, for each given limit on its length."""


def max_length(level: int) -> int:
    return max(20, 2 * level + 12)


def even_lengths(
    shortest: int | Ints, longest: int | Ints, n: int, rng: np.random.Generator
) -> Ints:
    return 2 * rng.integers(shortest // 2, longest // 2, size=n, endpoint=True)


def labelled(words: Ints, kind: str) -> Batch:
    return Batch(words, np.full(len(words), int(kind == VALID)), np.full(len(words), kind))


def empty_word() -> Batch:
    """Every level trains on it. Otherwise a network that fits perfectly may still reject it."""
    return labelled(pad_words([[]]), VALID)


def chain(level: int) -> Automaton:
    """The acceptor of balanced words no deeper than `level`: a state for each height."""
    heights = np.arange(level + 1)
    transitions = np.column_stack([heights + 1, heights - 1])
    transitions[level, OPEN] = transitions[0, CLOSE] = -1
    return Automaton(transitions, (heights == 0).astype(np.int64))


def walks(route: Ints, lengths: Ints, rng: np.random.Generator) -> Ints:
    """Random walks of the given lengths, each through the heights in its row of `route`.

    A walk starts at the first height and ends at the last. It goes no higher than its route, and
    no lower than its route or 0. Spare steps are spread evenly along the way.
    """
    rows, last = np.arange(len(route)), route.shape[1] - 1
    low, high = np.minimum(route.min(axis=1), 0), route.max(axis=1)
    spare = (lengths - np.abs(np.diff(route)).sum(axis=1)) // 2
    height, stop = route[:, 0].copy(), np.ones(len(route), dtype=int)
    words = np.full((lengths.max(initial=0), len(route)), PAD, dtype=np.int16)
    for position, column in enumerate(words):
        while (arrived := (height == route[rows, stop]) & (stop < last)).any():
            stop += arrived
        ahead = route[rows, stop] - height
        step = np.where(ahead < 0, -1, 1)
        step[rng.random(len(route)) * (lengths - position) < spare] *= -1
        step[(height + step < low) | (height + step > high)] *= -1
        spare -= step * ahead <= 0
        height += step
        np.copyto(column, np.where(step > 0, OPEN, CLOSE), where=position < lengths)
    return words.T.copy()


def valid_walks(depths: Ints, lengths: Ints, rng: np.random.Generator) -> Ints:
    """Balanced words of exactly these depths and lengths."""
    return walks(np.outer(depths, [0, 1, 0]), lengths, rng)


def corrupted(
    draw: DrawValid, longest: int, counts: Sequence[int] | Ints, rng: np.random.Generator
) -> Batch:
    """Invalid words no longer than `longest`: `counts` of each of the paper's `CORRUPTIONS`."""
    edits = [(_delete, 0), (_insert, 2), (_flip, 0), (_splice, 2)]
    parts = []
    for kind, count, (edit, room) in zip(CORRUPTIONS, counts, edits, strict=True):
        words = [row[row != PAD].tolist() for row in draw(np.full(count, longest - room))]
        for word in words:
            edit(word, rng)
        parts.append(labelled(pad_words(words), kind))
    return Batch.join(parts)


def _delete(word: list[int], rng: np.random.Generator) -> None:
    del word[rng.integers(len(word))]


def _insert(word: list[int], rng: np.random.Generator) -> None:
    word.insert(rng.integers(len(word) + 1), int(rng.integers(2)))


def _flip(word: list[int], rng: np.random.Generator) -> None:
    word[rng.integers(len(word))] ^= 1


def _splice(word: list[int], rng: np.random.Generator) -> None:
    """Read the word as XY, both balanced, and write X)Y with a "(" somewhere in Y."""
    cuts, height = [0], 0
    for position, symbol in enumerate(word, start=1):
        height += 1 if symbol == OPEN else -1
        if height == 0:
            cuts.append(position)
    cut = cuts[rng.integers(len(cuts))]
    word.insert(rng.integers(cut, len(word) + 1), OPEN)
    word.insert(cut, CLOSE)
