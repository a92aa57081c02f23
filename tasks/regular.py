"""The four regular tasks of Delétang et al. (2023). One finite automaton solves each of them."""

import numpy as np

from peanobench import Automaton, Batch, Space, explore
from peanobench.data import Ints
from peanobench.tasks._lengths import ByLength, random_words

BITS, DIGITS = ("0", "1"), ("0", "1", "2", "3", "4")
MODULUS = len(DIGITS)
PLUS, MINUS, TIMES = range(MODULUS, MODULUS + 3)


class EvenPairs(ByLength):
    """The parity of the number of unequal neighbours: 0010 gives 0."""

    space = Space("word", BITS, labels=BITS)

    def sample_length(self, length: int, n: int, rng: np.random.Generator) -> Batch:
        bits = random_words(2, length, length, n, rng)
        return Batch(bits, (bits[:, 1:] != bits[:, :-1]).sum(axis=1) % 2)

    def reference(self, level: int) -> Automaton:
        """The number is odd just if the first bit differs from the last."""

        def step(ends: tuple[int, ...], bit: int) -> tuple[int, ...]:
            return ends[0] if ends else bit, bit

        return explore(tuple[int, ...](), step, lambda ends: int(len(set(ends)) == 2), symbols=2)


class Parity(ByLength):
    """The parity of the number of ones: 1011 gives 1."""

    space = Space("word", BITS, labels=BITS)

    def sample_length(self, length: int, n: int, rng: np.random.Generator) -> Batch:
        bits = random_words(2, length, length, n, rng)
        return Batch(bits, bits.sum(axis=1) % 2)

    def reference(self, level: int) -> Automaton:
        return explore(0, lambda odd, bit: odd ^ bit, int, symbols=2)

    def hint_loops(self, word: Ints) -> int:
        return len(word)


class CycleNavigation(ByLength):
    """Where moves back, nowhere and forwards end on a cycle of five places: +0--- gives 3."""

    space = Space("word", ("-", "0", "+"), labels=DIGITS)

    def sample_length(self, length: int, n: int, rng: np.random.Generator) -> Batch:
        moves = random_words(3, length, length, n, rng)
        return Batch(moves, (moves - 1).sum(axis=1) % MODULUS)

    def reference(self, level: int) -> Automaton:
        return explore(0, lambda place, move: (place + (-1, 0, 1)[move]) % MODULUS, int, symbols=3)


class ModularArithmetic(ByLength):
    """An expression modulo 5, with products first: 1+2*3 gives 2. An even length loses one."""

    space = Space("word", (*DIGITS, "+", "-", "*"), labels=DIGITS)

    def sample_length(self, length: int, n: int, rng: np.random.Generator) -> Batch:
        # With a "+" in front, every digit follows an operator.
        pairs = rng.integers([PLUS, 0], [TIMES + 1, MODULUS], ((length + 1) // 2, n, 2), np.int16)
        pairs[0, :, 0] = PLUS
        total, product = np.zeros(n, dtype=int), np.ones(n, dtype=int)
        for operators, digits in pairs[::-1].transpose(0, 2, 1):
            product = product * digits % MODULUS
            total += np.choose(operators - PLUS, [product, -product, 0])
            product[operators != TIMES] = 1
        return Batch(pairs.swapaxes(0, 1).reshape(n, -1)[:, 1:], total % MODULUS)

    def reference(self, level: int) -> Automaton:
        """A state is the sum of the finished terms, the open term, and whether a digit is next."""

        def step(state: tuple[int, int, bool], symbol: int) -> tuple[int, int, bool] | None:
            total, term, wants_digit = state
            if wants_digit != (symbol < PLUS):
                return None
            if wants_digit or symbol == TIMES:
                return total, term * symbol % MODULUS if wants_digit else term, not wants_digit
            return (total + term) % MODULUS, 1 if symbol == PLUS else MODULUS - 1, True

        def value(state: tuple[int, int, bool]) -> int:
            return 0 if state[2] else (state[0] + state[1]) % MODULUS

        return explore((0, 1, True), step, value, symbols=len(self.space.symbols))
