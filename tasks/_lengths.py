"""How long a task's words are: exactly as its level says, or any length up to a cap."""

from abc import abstractmethod

import numpy as np

from peanobench import PAD, Batch, Task
from peanobench.data import Ints, subset

LONGEST = 10_000


class ByLength(Task):
    """A task of Delétang et al. (2023). Level m is the `stride` lengths up to `stride` * m."""

    has_negatives = False
    shortest = 1

    def __init__(self, stride: int = 10) -> None:
        self.stride, self.last_level = stride, LONGEST // stride

    @abstractmethod
    def sample_length(self, length: int, n: int, rng: np.random.Generator) -> Batch:
        """Draw `n` examples of one length."""

    def sample(self, level: int, n: int, rng: np.random.Generator) -> Batch:
        low = max(self.stride * (level - 1) + 1, self.shortest)
        high = max(self.stride * level, low)
        lengths, counts = np.unique(rng.integers(low, high + 1, size=n), return_counts=True)
        pairs = zip(lengths.tolist(), counts.tolist(), strict=True)
        batch = Batch.join(self.sample_length(length, count, rng) for length, count in pairs)
        return subset(batch, rng.permutation(n))


def cap(level: int) -> int:
    """Give a longest word that grows with the level, and leaves levels many words in common."""
    return 4 * level + 4


def random_words(
    symbols: int, shortest: int, longest: int, n: int, rng: np.random.Generator
) -> Ints:
    """Draw `n` padded words, whose lengths and symbols are both uniform."""
    lengths = rng.integers(shortest, longest, size=(n, 1), endpoint=True)
    words = rng.integers(symbols, size=(n, lengths.max()), dtype=np.int16)
    words[np.arange(words.shape[1]) >= lengths] = PAD
    return words
