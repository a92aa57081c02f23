"""Choosing the test rows of a training level, for data that the user has not split."""

from collections.abc import Sequence
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from peanobench.data import Flags, Ints, Space
from peanobench.io.dataset import Level
from peanobench.utils import stream

ALWAYS_TRAINED = 20


class HeldOut(NamedTuple):
    """The rows that were drawn from a level for testing.

    Attributes:
        drawn: Marks those rows.
        needed: Marks some of them, which training needs to see each symbol and label of the level.
        symbols: The symbols that only the drawn rows have.
        labels: The labels that only the drawn rows have.
        other_labels: The labels of the other rows.
    """

    drawn: Flags
    needed: Flags
    symbols: set[int]
    labels: set[int]
    other_labels: set[int]


# A task is built many times over the same levels.
_by_share = WeakKeyDictionary[Level, dict[float, HeldOut]]()


def hold_out(level: Level, number: int, space: Space, share: float) -> HeldOut:
    """Draw the rows of a share of the distinct words, by a choice that no other level enters."""
    if share in (known := _by_share.setdefault(level, {})):
        return known[share]
    free, word = _free(level, space.form), level.is_first.cumsum() - 1
    count = min(len(free), max(int(share > 0), round(share * int(level.is_first.sum()))))
    drawn = np.isin(word, stream("held out", number).choice(free, count, replace=False))
    other_labels = level.targets.distinct(~drawn)
    symbols = level.words.distinct(drawn) - level.words.distinct(~drawn)
    labels = level.targets.distinct(drawn) - other_labels
    needed = np.zeros_like(drawn)
    for column, missing in (level.words, symbols), (level.targets, labels):
        for index in sorted(missing):
            if not ((found := column.containing(index)) & needed).any():
                needed |= word == word[found.argmax()]
    return known.setdefault(share, HeldOut(drawn, needed, symbols, labels, other_labels))


def loses_evidence(levels: Sequence[HeldOut], space: Space) -> bool:
    """Whether a level would be trained without one of its symbols or classes.

    A level's highest numerals are often rare, so one of those counts only if no level keeps it.
    """
    kept = set[int]()
    if space.labels is None:
        kept = kept.union(*(each.other_labels for each in levels))
    return any(each.symbols or each.labels - kept for each in levels)


def _free(level: Level, form: str) -> Ints:
    """The distinct words that may be held out. No other stands in for a label's shortest."""
    lengths = level.words.lengths[level.is_first]
    labels = level.targets.indices[level.is_first] if form == "word" else np.zeros_like(lengths)
    order = np.lexsort((lengths, labels))
    groups = np.split(order, np.flatnonzero(np.diff(labels[order])) + 1)
    return np.concatenate([g[min(ALWAYS_TRAINED, (len(g) + 1) // 2) :] for g in groups])
