"""Three changing rules that copy a word's letters, in a way that depends on the level."""

import numpy as np

from peanobench import PAD, Batch, Space, Task
from peanobench.data import Hypothesis, Ints, word_lengths
from peanobench.tasks._lengths import cap, random_words
from peanobench.tasks._solver import solver

LETTERS = ("a", "b")
NOTHING = len(LETTERS)


class Echo(Task):
    """The letter m places back, or _ if there is none. At level 2, bab gives _ _ _ b."""

    space = Space("positions", LETTERS, labels=(*LETTERS, "_"))
    last_level = 1000

    def sample(self, level: int, n: int, rng: np.random.Generator) -> Batch:
        words = random_words(len(LETTERS), 1, cap(level), n, rng)
        answers = np.pad(words, [(0, 0), (level + 1, 0)], constant_values=NOTHING)[:, :-level]
        answers[:, 1:][words == PAD] = PAD
        return Batch(words, answers)

    def reference(self, level: int) -> Hypothesis:
        return solver(self.space, lambda text: ("_" * (level + 1) + text)[: len(text) + 1])


class Rotate(Task):
    """The word rotated left by m places. At level 2, abbb gives bbab."""

    space = Space("seq2seq", LETTERS, labels=LETTERS)
    last_level = 1000

    def sample(self, level: int, n: int, rng: np.random.Generator) -> Batch:
        words = random_words(len(LETTERS), 1, cap(level), n, rng)
        return Batch(words, _going_round(words, level, laps=1))

    def reference(self, level: int) -> Hypothesis:
        def rotated(text: str) -> str:
            return text[level % len(text) :] + text[: level % len(text)]

        return solver(self.space, rotated)


class Repeat(Task):
    """The word m times. At level 3, ab gives ababab. Words are short, since answers are long."""

    space = Space("seq2seq", LETTERS, labels=LETTERS)
    last_level = 100

    def sample(self, level: int, n: int, rng: np.random.Generator) -> Batch:
        words = random_words(len(LETTERS), 1, level + 6, n, rng)
        return Batch(words, _going_round(words, 0, laps=level))

    def reference(self, level: int) -> Hypothesis:
        return solver(self.space, lambda text: text * level)


def _going_round(words: Ints, start: int, laps: int) -> Ints:
    """Read each word as a cycle, `laps` times from the place `start`."""
    places, lengths = np.arange(laps * words.shape[1]), word_lengths(words)[:, None]
    read = np.take_along_axis(words, (start + places) % lengths, axis=1)
    read[places >= laps * lengths] = PAD
    return read
