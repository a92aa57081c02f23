"""Two running counts of "a" among "b", whose answers depend on the level."""

from itertools import accumulate

import numpy as np

from peanobench import PAD, Automaton, Batch, Space, Task, explore
from peanobench.data import Floats, Hypothesis, Ints
from peanobench.tasks._lengths import cap, random_words
from peanobench.tasks._solver import solver

COUNTED = 0


class Drift(Task):
    """For time: the count plus m. At level 3, aba gives 3 4 4 5, from the empty prefix on."""

    space = Space("positions", symbols=("a", "b"), labels=None)

    def sample(self, level: int, n: int, rng: np.random.Generator) -> Batch:
        # Each word has its own share of "a". With even odds, high counts are too rare to be fitted.
        words = _words(level + 6, rng.random((n, 1)), rng)
        return _labelled(words, _counts(words) + level)

    def reference(self, level: int) -> Hypothesis:
        return solver(self.space, lambda text: accumulate(map("a".__eq__, text), initial=level))


class Modulo(Task):
    """A changing rule: the count modulo m + 1. At level 2, aaba gives 0 1 2 2 0."""

    space = Space("positions", symbols=("a", "b"), labels=None)
    last_level = 1000

    def sample(self, level: int, n: int, rng: np.random.Generator) -> Batch:
        # With even odds, too few words go round the ring often enough for a network to learn it.
        words = _words(cap(level), np.full((n, 1), 0.75), rng)
        return _labelled(words, _counts(words) % (level + 1))

    def reference(self, level: int) -> Automaton:
        def step(count: int, symbol: int) -> int:
            return count if symbol != COUNTED else 0 if count == level else count + 1

        return explore(0, step, int, symbols=2, per_position=True)


def _words(longest: int, shares: Floats, rng: np.random.Generator) -> Ints:
    """Draw a word for each of `shares`, which is the probability that a letter of it is "a"."""
    words = random_words(1, 1, longest, len(shares), rng)
    return np.where(words == PAD, words, rng.random(words.shape) >= shares)


def _counts(words: Ints) -> Ints:
    return np.pad(words == COUNTED, [(0, 0), (1, 0)]).cumsum(axis=1, dtype=np.int32)


def _labelled(words: Ints, answers: Ints) -> Batch:
    answers[:, 1:][words == PAD] = PAD
    return Batch(words, answers)
