"""The tasks of Delétang et al. (2023) that copy a word's symbols, or put them in another order."""

import numpy as np

from peanobench import Batch, Space
from peanobench.data import Hypothesis, Ints
from peanobench.tasks._hints import CopyHints
from peanobench.tasks._lengths import ByLength, random_words
from peanobench.tasks._solver import solver

BITS, DIGITS = ("0", "1"), ("0", "1", "2", "3", "4")
HIDDEN, FILLER = 2, 3


class ReverseBits(CopyHints, ByLength):
    """The bits backwards: 1101 gives 1011."""

    space = Space("seq2seq", BITS, labels=BITS)

    def sample_length(self, length: int, n: int, rng: np.random.Generator) -> Batch:
        bits = random_words(2, length, length, n, rng)
        return Batch(bits, np.fliplr(bits))

    def reference(self, level: int) -> Hypothesis:
        return solver(self.space, reversed)

    def _sources(self, places: Ints) -> Ints:
        return places[::-1]


class Duplicate(CopyHints, ByLength):
    """The bits twice: 110 gives 110110."""

    space = Space("seq2seq", BITS, labels=BITS)

    def sample_length(self, length: int, n: int, rng: np.random.Generator) -> Batch:
        bits = random_words(2, length, length, n, rng)
        return Batch(bits, np.tile(bits, 2))

    def reference(self, level: int) -> Hypothesis:
        return solver(self.space, lambda text: text + text)

    def _sources(self, places: Ints) -> Ints:
        return np.tile(places, 2)


class MissingDuplicate(ByLength):
    """The bit that is hidden in a word written twice: 1101_0 gives 1. A # fills an odd length."""

    space = Space("word", (*BITS, "_", "#"), labels=BITS)
    shortest = 2

    def sample_length(self, length: int, n: int, rng: np.random.Generator) -> Batch:
        twice = np.tile(random_words(2, length // 2, length // 2, n, rng), 2)
        places = np.arange(n), rng.integers(twice.shape[1], size=n)
        words = np.pad(twice, [(0, 0), (0, length % 2)], constant_values=FILLER)
        words[places] = HIDDEN
        return Batch(words, twice[places])

    def reference(self, level: int) -> Hypothesis:
        def other_copy(text: str) -> str:
            return text.rstrip("#")[text.index("_") - len(text) // 2]

        return solver(self.space, other_copy)


class OddsFirst(CopyHints, ByLength):
    """The bits at the indices 1, 3, ... and then those at 0, 2, ...: 10110 gives 01110."""

    space = Space("seq2seq", BITS, labels=BITS)

    def sample_length(self, length: int, n: int, rng: np.random.Generator) -> Batch:
        bits = random_words(2, length, length, n, rng)
        return Batch(bits, bits[:, np.r_[1:length:2, 0:length:2]])

    def reference(self, level: int) -> Hypothesis:
        return solver(self.space, lambda text: text[1::2] + text[::2])

    def _sources(self, places: Ints) -> Ints:
        return np.concatenate([places[1::2], places[::2]])


class BucketSort(ByLength):
    """The digits in ascending order: 30410 gives 00134."""

    space = Space("seq2seq", DIGITS, labels=DIGITS)

    def sample_length(self, length: int, n: int, rng: np.random.Generator) -> Batch:
        digits = random_words(len(DIGITS), length, length, n, rng)
        return Batch(digits, np.sort(digits, axis=1))

    def reference(self, level: int) -> Hypothesis:
        return solver(self.space, lambda text: "".join(each * text.count(each) for each in DIGITS))
