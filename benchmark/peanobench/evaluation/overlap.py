"""The inputs that several sets have in common, and whether they have the same answers there."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np

from peanobench.data import PAD, Batch, Ints, Levels, Space, input_keys, is_real, word_lengths
from peanobench.slots import bare_words

# The share of an unseen level's test inputs that may be training inputs without a warning.
NOTABLE_OVERLAP = 0.05
# Fewer disagreements between levels, or a smaller share of them, may be wrong labels.
MIN_DISAGREEMENTS, MIN_DISAGREEING_SHARE = 10, 0.1


@dataclass(frozen=True)
class FixedAnswers:
    """How well one can do without the level, by giving each input its commonest answer.

    Attributes:
        shared: The number of examples whose input occurs at more than one level.
        wrong: For each level, how many of those this gets wrong.
    """

    shared: int
    wrong: Mapping[int, int]

    @classmethod
    def of(cls, space: Space, sets: Levels) -> Self:
        seen: dict[bytes, list[tuple[int, bytes]]] = defaultdict(list)
        for level, batch in sets.items():
            inputs = input_keys(bare_words(space, batch.inputs))
            for key, answer in zip(inputs, input_keys(batch.targets), strict=True):
                seen[key].append((level, answer))
        shared = [each for each in seen.values() if each[0][0] != each[-1][0]]
        wrong = Counter(dict.fromkeys(sets, 0))
        for examples in shared:
            ((commonest, _),) = Counter(answer for _, answer in examples).most_common(1)
            wrong.update(level for level, answer in examples if answer != commonest)
        return cls(sum(map(len, shared)), wrong)

    @property
    def fail(self) -> bool:
        """Whether they are wrong so often that the rule must change with the level."""
        least = max(MIN_DISAGREEMENTS, MIN_DISAGREEING_SHARE * self.shared)
        return sum(self.wrong.values()) >= least


class Repeats:
    """Finds the unseen levels whose test inputs are, in good part, among a seed's training data.

    That is no help where the answers change with the level, so there it finds none.
    """

    def __init__(self, space: Space, training: Mapping[int, Levels]) -> None:
        self._space = space
        self._seen = cache(lambda seed: _sorted_hashes(space, training[seed]))
        sizes = (_sizes(each.inputs).max() for sets in training.values() for each in sets.values())
        self._largest = max(sizes, default=-1)
        self._rule_changes = cache(lambda seed: FixedAnswers.of(space, training[seed]).fail)
        self.shares: dict[int, dict[int, float]] = {seed: {} for seed in training}

    def overlap(self, seed: int, tests: Levels) -> dict[int, float]:
        """Measure, for each of `tests`, the share of its inputs that the seed trained on."""
        return {
            level: _count_among(_hashes(self._space, test.inputs), self._seen(seed)) / len(test)
            for level, test in tests.items()
        }

    def count(self, level: int, test: Batch) -> None:
        # Most inputs of an unseen level are too long to be worth looking up.
        small = test.inputs[_sizes(bare_words(self._space, test.inputs)) <= self._largest]
        if len(small) < NOTABLE_OVERLAP * len(test):
            return
        hashes = _hashes(self._space, small)
        for seed in self.shares:
            share = _count_among(hashes, self._seen(seed)) / len(test)
            if share >= NOTABLE_OVERLAP and not self._rule_changes(seed):
                self.shares[seed][level] = share


def _hashes(space: Space, inputs: Ints) -> Ints:
    """Those of 64 bits all but never collide, and the inputs themselves would fill memory."""
    if space.form == "grid":
        keys = [grid[grid != PAD].tobytes() for grid in inputs.astype(np.int32)]
    else:
        keys = input_keys(bare_words(space, inputs))
    return np.fromiter(map(hash, keys), np.int64)


def _sorted_hashes(space: Space, sets: Levels) -> Ints:
    parts = [_hashes(space, each.inputs) for each in sets.values() if len(each)]
    return np.sort(np.concatenate([np.zeros(0, np.int64), *parts]))


def _count_among(hashes: Ints, seen: Ints) -> int:
    return int((seen.searchsorted(hashes, "right") > seen.searchsorted(hashes)).sum())


def _sizes(inputs: Ints) -> Ints:
    return word_lengths(inputs if is_real(inputs) else inputs.reshape(len(inputs), -1))
