"""The running count of "a". Level m counts m of them, among any number of "b"."""

from functools import partial

import numpy as np

from peanobench import PAD, Automaton, BadInput, Batch, Space, Task, Transducer, explore
from peanobench.data import Flags, Ints
from peanobench.tasks._brackets import max_length

COUNTED, DISTRACTOR = 0, 1
# The state before the digit, where words open with one.
UNSTARTED = -1


class Counting(Task):
    """With a `max_start`, a word opens with a digit to count on from, up to `max_start` + m."""

    def __init__(
        self, distractors: bool = True, max_start: int = 0, modulus: int | None = None
    ) -> None:
        if modulus is not None and modulus < 2:
            raise BadInput(f"task.modulus must be at least 2, or null for none; got {modulus}")
        self._distractors, self._max_start, self._modulus = distractors, max_start, modulus
        self._letters = ("a", "b") if distractors else ("a",)
        digits = map(str, range(max_start + 1)) if max_start else ()
        self.space = Space("positions", (*self._letters, *digits), labels=None)

    def sample(self, level: int, n: int, rng: np.random.Generator) -> Batch:
        return self._words(level, rng.random(n) < 0.5, 0, max_length(level), rng)

    def sample_test(self, level: int, n: int, rng: np.random.Generator) -> Batch:
        return self._words(level, np.full(n, True), 0, max_length(level), rng)

    def sample_long(
        self, level: int, horizon: int, n: int, rng: np.random.Generator
    ) -> Batch | None:
        if not self._distractors:
            return None
        return self._words(level, np.full(n, True), horizon, max_length(horizon), rng)

    def reference(self, level: int) -> Automaton:
        """Once a level reaches the modulus, its automaton is a ring that counts without end."""
        top = self._max_start + level

        def step(count: int, symbol: int) -> int | None:
            if (digit := symbol - len(self._letters)) >= 0:
                return self._wrapped(digit) if count == UNSTARTED else None
            moved = count + (symbol == COUNTED)
            return self._wrapped(moved) if count != UNSTARTED and moved <= top else None

        start = UNSTARTED if self._max_start else 0
        return explore(start, step, partial(max, 0), len(self.space.symbols), per_position=True)

    def transducer(self, level: int) -> Transducer:
        """Copies a word, and puts one more "a" somewhere after its digit."""
        before = int(self._max_start > 0)
        letters, digits = (
            range(len(self._letters)),
            range(len(self._letters), len(self.space.symbols)),
        )
        rules = [
            (state, each, [each], state, 1) for state in (before, before + 1) for each in letters
        ]
        rules += [(0, digit, [digit], before, 1) for digit in digits]
        return Transducer([*rules, (before, None, [COUNTED], before + 1, 0.15)], {before + 1})

    def _wrapped(self, count: int) -> int:
        return count % self._modulus if self._modulus else count

    def _words(
        self,
        level: int,
        to_top: Flags,
        shortest: int,
        longest: int,
        rng: np.random.Generator,
    ) -> Batch:
        """Words that count to the level's top where `to_top`, and otherwise to anywhere."""
        starts = rng.integers(self._max_start + 1, size=len(to_top))
        room = self._max_start + level - starts
        counts = np.where(to_top, room, rng.integers(room + 1))
        lengths = counts
        if self._distractors:
            lengths = rng.integers(np.maximum(counts, shortest), longest + self._max_start + 1)
        inside = np.arange(lengths.max(initial=0)) < lengths[:, None]
        ranks = np.where(inside, rng.random(inside.shape), 1).argsort(axis=1).argsort(axis=1)
        counted = (ranks < counts[:, None]).astype(int)
        inputs = np.where(inside, np.where(counted, COUNTED, DISTRACTOR), PAD)
        if self._max_start:
            inputs = np.column_stack([len(self._letters) + starts, inputs])
            counted = np.column_stack([starts, counted])
        return Batch(inputs.astype(np.int16), self._targets(inputs, counted))

    def _targets(self, inputs: Ints, added: Ints) -> Ints:
        totals = added.cumsum(axis=1)
        if self._modulus:
            totals %= self._modulus
        return np.pad(np.where(inputs == PAD, PAD, totals), [(0, 0), (1, 0)]).astype(np.int32)
