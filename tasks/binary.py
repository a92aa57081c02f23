"""The value so far of a binary number, among fillers. At level m it is up to 2m + 1."""

from itertools import accumulate

import numpy as np

from peanobench import Automaton, Batch, Space, Task, explore, pad_words
from peanobench.data import Ints

FILLER = 2


class Binary(Task):
    """Each level gives state m two children. But that state is ever further from the newest."""

    space = Space("positions", symbols=("0", "1", "_"), labels=None)

    def sample(self, level: int, n: int, rng: np.random.Generator) -> Batch:
        return _numbers(rng.integers(2 * level + 2, size=n), level, rng)

    def sample_test(self, level: int, n: int, rng: np.random.Generator) -> Batch:
        return _numbers(2 * level + rng.integers(2, size=n), level, rng)

    def reference(self, level: int) -> Automaton:
        def step(value: int, symbol: int) -> int | None:
            after = value if symbol == FILLER else value << 1 | symbol
            return after if after <= 2 * level + 1 else None

        return explore(0, step, int, symbols=3, per_position=True)


def _read(value: int, symbol: int) -> int:
    return value if symbol == FILLER else 2 * value + symbol


def _numbers(values: Ints, level: int, rng: np.random.Generator) -> Batch:
    """With up to three zeros in front, and up to level + 8 fillers anywhere."""
    words, targets = [], []
    for value in values.tolist():
        digits = iter(written := [0] * rng.integers(4) + list(map(int, f"{value:b}")))
        places = rng.permutation(len(written) + rng.integers(level + 9))
        words.append([next(digits) if place < len(written) else FILLER for place in places])
        targets.append(list(accumulate(words[-1], _read, initial=0)))
    return Batch(pad_words(words), pad_words(targets))
