"""Whether "a" comes before "b", among dots and a decoy. Level m has 2m + 10 to 2m + 30 letters."""

import numpy as np

from peanobench import PAD, Automaton, Batch, Space, Task, explore

A, B, X, Y, DOT = range(5)


class Decoy(Task):
    """Within a level, "x" or "y" gives the answer away. Only across levels is that a decoy."""

    space = Space("word", symbols=("a", "b", "x", "y", "."), labels=("0", "1"))

    def sample(self, level: int, n: int, rng: np.random.Generator) -> Batch:
        lengths = 2 * level + rng.integers(10, 31, size=(n, 1))
        inside = np.arange(lengths.max()) < lengths
        ranks = np.where(inside, rng.random(inside.shape), 1).argsort(axis=1).argsort(axis=1)
        answers = ((ranks == A).argmax(axis=1) < (ranks == B).argmax(axis=1)).astype(int)
        # The Thue-Morse sequence: balanced, and with no period to learn.
        decoys = np.where(answers == level.bit_count() % 2, X, Y)[:, None]
        fillers = np.where(rng.random(inside.shape) < 0.5, decoys, DOT)
        words = np.where(inside, np.where(ranks <= B, ranks, fillers), PAD)
        return Batch(words.astype(np.int16), answers)

    def reference(self, level: int) -> Automaton:
        def step(accepted: bool, symbol: int) -> bool | None:
            return None if symbol == B and not accepted else accepted or symbol == A

        return explore(False, step, int, symbols=len(self.space.symbols))
