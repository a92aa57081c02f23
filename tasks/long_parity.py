"""For transfer: the parity of 8m - 6 bits. That is hard to learn without the level below."""

import numpy as np

from peanobench import Automaton, Batch, Space, Task, explore


class LongParity(Task):
    space = Space("word", symbols=("0", "1"), labels=("0", "1"))
    has_negatives = False
    last_level = 1000

    def sample(self, level: int, n: int, rng: np.random.Generator) -> Batch:
        bits = rng.integers(2, size=(n, 8 * level - 6), dtype=np.int16)
        return Batch(bits, bits.sum(axis=1) % 2)

    def reference(self, level: int) -> Automaton:
        return explore(0, lambda odd, bit: odd ^ bit, int, symbols=2)
