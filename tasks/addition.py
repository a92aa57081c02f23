"""Add two numbers, as in 101+011 = 1000. At level m each is written with m digits."""

import numpy as np

from peanobench import Batch, Space, Task, pad_words
from peanobench.data import Hypothesis, Ints
from peanobench.tasks._solver import solver


class Addition(Task):
    """The two numbers may begin with zeros. Their sum does not, so its length varies."""

    def __init__(self, base: int = 2) -> None:
        self._base, digits = base, tuple(map(str, range(base)))
        self.space = Space("seq2seq", symbols=(*digits, "+"), labels=digits)

    def sample(self, level: int, n: int, rng: np.random.Generator) -> Batch:
        words = rng.integers(self._base, size=(n, 2 * level + 1), dtype=np.int16)
        words[:, level] = self._base
        return Batch(words, self._sums(words))

    def reference(self, level: int) -> Hypothesis:
        def solve(text: str) -> str:
            """Digit by digit, since Python's `int` refuses more than 4,300 decimal ones."""
            carry, digits = 0, []
            for left, right in zip(*text[::-1].split("+"), strict=True):
                carry, digit = divmod(int(left) + int(right) + carry, self._base)
                digits.append(digit)
            return "".join(map(str, [carry, *digits[::-1]])).lstrip("0") or "0"

        return solver(self.space, solve)

    def hint_loops(self, word: Ints) -> int:
        """One more than the digits of each number, as Fan et al. (2025) have."""
        return len(word) // 2 + 1

    def _sums(self, words: Ints) -> Ints:
        level = words.shape[1] // 2
        sums = np.pad(words[:, :level] + words[:, level + 1 :], [(0, 0), (1, 0)])
        for place in range(level, 0, -1):
            carry, sums[:, place] = np.divmod(sums[:, place], self._base)
            sums[:, place - 1] += carry
        firsts = np.column_stack([sums[:, :-1] != 0, np.full(len(sums), True)]).argmax(axis=1)
        return pad_words([digits[first:] for digits, first in zip(sums, firsts, strict=True)])
