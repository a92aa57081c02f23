"""For forgetting: a tag asks for one of a word's bits, and levels 1 to 4 teach one tag each."""

import numpy as np

from peanobench import Batch, Space, Task
from peanobench.data import Hypothesis, word_lengths
from peanobench.tasks._lengths import random_words
from peanobench.tasks._solver import solver

BITS, TAGS = ("0", "1"), ("A", "B", "C", "D")


class Switchboard(Task):
    """The tags ask for the first, last, second and second-last bit. Higher levels mix all four."""

    space = Space("word", (*BITS, *TAGS), labels=BITS)
    has_negatives = False

    def sample(self, level: int, n: int, rng: np.random.Generator) -> Batch:
        return _tagged(level, 4, n, rng)

    def sample_test(self, level: int, n: int, rng: np.random.Generator) -> Batch:
        """Only the longest words. Most shorter ones of level 5 are in the training data."""
        return _tagged(level, level + 6, n, rng)

    def reference(self, level: int) -> Hypothesis:
        return solver(self.space, lambda text: text[{"A": 1, "B": -1, "C": 2, "D": -2}[text[0]]])


def _tagged(level: int, shortest: int, n: int, rng: np.random.Generator) -> Batch:
    bits = random_words(2, shortest, level + 6, n, rng)
    tags = np.full(n, level - 1) if level <= len(TAGS) else rng.integers(len(TAGS), size=n)
    places = np.choose(tags, [0, word_lengths(bits) - 1, 1, word_lengths(bits) - 2])
    words = np.column_stack([len(BITS) + tags.astype(np.int16), bits])
    return Batch(words, bits[np.arange(n), places], np.array(TAGS)[tags])
