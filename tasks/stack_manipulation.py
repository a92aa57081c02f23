"""Run pops and pushes on a stack, and write it out top first (Delétang et al., 2023)."""

import numpy as np

from peanobench import PAD, Batch, Space
from peanobench.data import Hypothesis
from peanobench.tasks._lengths import ByLength, random_words
from peanobench.tasks._solver import solver

POP, PUSH_ZERO = 2, 3


class StackManipulation(ByLength):
    """The stack comes bottom first. Then p pops, a pushes 0 and b pushes 1: 110pb gives 111."""

    space = Space("seq2seq", ("0", "1", "p", "a", "b"), labels=("0", "1"))
    shortest = 2

    def sample_length(self, length: int, n: int, rng: np.random.Generator) -> Batch:
        bits, actions = (random_words(symbols, length, length, n, rng) for symbols in (2, 3))
        is_bit = np.arange(length) < rng.integers(1, length, size=(n, 1))
        words = np.where(is_bit, bits, POP + actions)
        # Read from the end: a bit stays, unless a later pop is still waiting for one.
        answers, rows = np.full_like(words, PAD), np.arange(n)
        written, waiting = np.zeros((2, n), dtype=int)
        for symbols in words.T[::-1]:
            stays = (symbols != POP) & (waiting == 0)
            answers[rows, written] = np.where(stays, symbols % PUSH_ZERO, PAD)
            written += stays
            waiting += np.where(symbols == POP, 1, stays - 1)
        return Batch(words, answers[:, : max(1, written.max())])

    def reference(self, level: int) -> Hypothesis:
        def run(text: str) -> list[str]:
            stack: list[str] = []
            for symbol in text.replace("a", "0").replace("b", "1"):
                if symbol == "p":
                    del stack[-1:]
                else:
                    stack.append(symbol)
            return stack[::-1]

        return solver(self.space, run)
