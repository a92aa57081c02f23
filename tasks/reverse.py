"""Write a word backwards. At level m it has m letters."""

import numpy as np

from peanobench import Batch, Space, Task
from peanobench.data import Hypothesis, Ints
from peanobench.tasks._hints import CopyHints

LETTERS = ("a", "b", "c", "d")


class Reverse(CopyHints, Task):
    space = Space("seq2seq", symbols=LETTERS, labels=LETTERS)

    def sample(self, level: int, n: int, rng: np.random.Generator) -> Batch:
        words = rng.integers(len(LETTERS), size=(n, level), dtype=np.int16)
        return Batch(words, words[:, ::-1].copy())

    def reference(self, level: int) -> Hypothesis:
        return lambda words: words[:, ::-1]

    def _sources(self, places: Ints) -> Ints:
        return places[::-1]
