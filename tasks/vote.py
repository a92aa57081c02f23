"""Which letter has the most votes, where "a" counts once, "b" twice and "c" three times."""

import numpy as np

from peanobench import Batch, Space, Task
from peanobench.core.data import Ints
from peanobench.core.protocols import Hypothesis

LETTERS = ("a", "b", "c")
WEIGHTS = np.array([1, 2, 3])


class Vote(Task):
    """Level m has 4m + 1 letters. The same counters solve all levels: there is no step to learn."""

    space = Space("word", symbols=LETTERS, labels=LETTERS)

    def sample(self, level: int, n: int, rng: np.random.Generator) -> Batch:
        """Each letter is as likely to win. Ties are left out."""
        words = np.empty((0, 4 * level + 1), dtype=np.int16)
        while len(words) < n:
            drawn = rng.choice(3, size=(n, words.shape[1]), p=(1 / WEIGHTS) / (1 / WEIGHTS).sum())
            _, second, first = np.sort(_tallies(drawn)).T
            words = np.vstack([words, drawn[first > second]], dtype=np.int16)
        return Batch(words[:n], self.reference(level)(words[:n]))

    def reference(self, level: int) -> Hypothesis:
        return lambda words: _tallies(words).argmax(axis=1)


def _tallies(words: Ints) -> Ints:
    return np.asarray((words[..., None] == np.arange(len(LETTERS))).sum(axis=1) * WEIGHTS)
