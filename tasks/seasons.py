"""For time: the first of 4 to 12 bits, which is flipped in the second half of each period."""

import numpy as np

from peanobench import Automaton, Batch, Space, Task
from peanobench.tasks._lengths import random_words


class Seasons(Task):
    """With a period of 2 it is flipped at odd levels. The words are the same at every level."""

    space = Space("word", symbols=("0", "1"), labels=("0", "1"))
    has_negatives = False

    def __init__(self, period: int = 2) -> None:
        self._period = period

    def sample(self, level: int, n: int, rng: np.random.Generator) -> Batch:
        bits = random_words(2, 4, 12, n, rng)
        return Batch(bits, bits[:, 0] ^ (2 * level // self._period % 2))

    def reference(self, level: int) -> Automaton:
        flipped = level % self._period >= self._period / 2
        outputs = [0, 1, 0] if flipped else [0, 0, 1]
        return Automaton(np.array([[1, 2], [1, 1], [2, 2]]), np.array(outputs))
