"""The three tasks of Delétang et al. (2023) on binary numbers, exact at any length."""

from collections.abc import Callable
from itertools import accumulate
from math import isqrt
from operator import add, mul

import numpy as np

from peanobench import PAD, Batch, Space
from peanobench.data import Hypothesis, Ints
from peanobench.tasks._lengths import ByLength, random_words
from peanobench.tasks._solver import solver

BITS = ("0", "1")
OPERATOR = 2


class _TwoNumbers(ByLength):
    """Two numbers round an operator at a uniform place. The result has no high zeros."""

    operation: Callable[[int, int], int]
    shortest = 3

    def sample_length(self, length: int, n: int, rng: np.random.Generator) -> Batch:
        places = rng.integers(1, length - 1, size=n)
        lefts, rights = _positive(places, rng), _positive(length - 1 - places, rng)
        both = zip(lefts, rights, places.tolist(), strict=True)
        words = _bits([left | right << (place + 1) for left, right, place in both], length)
        words[np.arange(n), places] = OPERATOR
        results = list(map(self.operation, lefts, rights))
        widths = np.array([each.bit_length() for each in results])
        answers = _bits(results, int(widths.max()))
        answers[np.arange(answers.shape[1]) >= widths[:, None]] = PAD
        return Batch(words, answers)

    def reference(self, level: int) -> Hypothesis:
        def solve(text: str) -> str:
            sign = self.space.symbols[OPERATOR]
            right, left = (int(each, 2) for each in text[::-1].split(sign))
            return f"{left + right if sign == '+' else left * right:b}"[::-1]

        return solver(self.space, solve)


class BinaryAddition(_TwoNumbers):
    """The sum of two positive numbers, all lowest bit first: 011+1 gives 111."""

    space = Space("seq2seq", (*BITS, "+"), labels=BITS)
    operation = staticmethod(add)

    def hint_loops(self, word: Ints) -> int:
        """One more than the bits of the longer number, as Fan et al. (2025) have."""
        return max(_significance(word), default=0) + 1

    def hint_positions(self, word: Ints) -> list[int]:
        """Bits of equal significance share a position. The sum has room for a carry and an end."""
        return [*_significance(word), *range(1, self.hint_loops(word) + 2)]


class BinaryMultiplication(_TwoNumbers):
    """The product of two positive numbers, all lowest bit first: 011*11 gives 01001."""

    space = Space("seq2seq", (*BITS, "*"), labels=BITS)
    operation = staticmethod(mul)


class SquareRoot(ByLength):
    """The root of a positive number, rounded down, highest bit first: 11010 gives 101."""

    space = Space("seq2seq", BITS, labels=BITS)

    def sample_length(self, length: int, n: int, rng: np.random.Generator) -> Batch:
        numbers = _positive(np.full(n, length), rng)
        roots = _bits(list(map(isqrt, numbers)), (length + 1) // 2)
        return Batch(np.fliplr(_bits(numbers, length)), np.fliplr(roots))

    def reference(self, level: int) -> Hypothesis:
        def solve(text: str) -> str:
            """As on paper: each pair of bits that is brought down gives one bit of the root."""
            root = rest = 0
            for end in range(2 - len(text) % 2, len(text) + 1, 2):
                rest = 4 * rest + int(text[max(0, end - 2) : end], 2)
                bit = rest > 4 * root
                root, rest = 2 * root + bit, rest - bit * (4 * root + 1)
            return f"{root:0{(len(text) + 1) // 2}b}"

        return solver(self.space, solve)


def _significance(word: Ints) -> list[int]:
    """Count each number's bits from 1. The operator gets 0."""
    counts = accumulate(word.tolist(), lambda n, each: (n + 1) * (each != OPERATOR), initial=0)
    return list(counts)[1:]


def _positive(widths: Ints, rng: np.random.Generator) -> list[int]:
    """Draw a number from 1 to 2 ** width - 1 for each width."""
    longest = int(widths.max())
    bits = np.zeros((len(widths), longest), dtype=bool)
    while len(zeros := np.flatnonzero(~bits.any(axis=1))):
        drawn = random_words(2, longest, longest, len(zeros), rng)
        bits[zeros] = drawn & (np.arange(longest) < widths[zeros, None])
    rows = np.packbits(bits, axis=1, bitorder="little")
    return [int.from_bytes(row.tobytes(), "little") for row in rows]


def _bits(numbers: list[int], width: int) -> Ints:
    """Write each number in a row of `width` bits, lowest first."""
    packed = b"".join(each.to_bytes((width + 7) // 8, "little") for each in numbers)
    rows = np.frombuffer(packed, dtype=np.uint8).reshape(len(numbers), -1)
    return np.unpackbits(rows, axis=1, count=width, bitorder="little").astype(np.int16)
