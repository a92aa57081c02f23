"""Some "a" and then as many "b". Level m has from 1 to m of each."""

from itertools import cycle

import numpy as np

from peanobench import Automaton, Batch, Space, Task, explore
from peanobench.tasks._negatives import EDITS, Word, batch_of, edited, invalid

A, B = 0, 1
SPLICES = 10_000


class Anbn(Task):
    space = Space("word", symbols=("a", "b"), labels=("0", "1"))

    def sample(self, level: int, n: int, rng: np.random.Generator) -> Batch:
        """A level has only m valid words, so it is the negatives that must pin its automaton."""

        def valid() -> Word:
            size = int(rng.integers(1, level + 1))
            return _blocks(size, size)

        def blocks() -> Word:
            return _blocks(*rng.integers(level + 2, size=2).tolist())

        # Each beginning of a valid word meets each ending, as far as there is room.
        cuts = [(whole, part) for whole in range(level + 1) for part in range(whole + 1)]
        pairs = cycle(
            rng.choice(len(cuts) ** 2, min(SPLICES, len(cuts) ** 2), replace=False).tolist()
        )

        def spliced() -> Word:
            beginning, ending = divmod(next(pairs), len(cuts))
            return _blocks(*cuts[beginning]) + _blocks(*reversed(cuts[ending]))

        def noise() -> Word:
            return list(rng.integers(2, size=rng.integers(2 * level + 3)).tolist())

        def edit() -> Word:
            return edited(valid, EDITS[rng.integers(len(EDITS))], 2, rng)

        kinds = {"count": blocks, "splice": spliced, "noise": noise, "edit": edit}
        return batch_of(valid, invalid(kinds, _is_valid), n - n // 2, n // 2)

    def sample_test(self, level: int, n: int, rng: np.random.Generator) -> Batch:
        """The one word of exactly this level, and near misses of its length."""

        def miscounted() -> Word:
            moved = 1 if rng.random() < 0.5 else -1
            return _blocks(level + moved, level - moved)

        def disordered() -> Word:
            word = _blocks(level, level)
            word[rng.integers(level)], word[level + rng.integers(level)] = B, A
            return word

        kinds = {"count": miscounted, "order": disordered}
        return batch_of(lambda: _blocks(level, level), kinds, n - n // 2, n // 2)

    def reference(self, level: int) -> Automaton:
        def step(state: tuple[int, int], symbol: int) -> tuple[int, int] | None:
            last, owed = state
            if symbol == A:
                return (A, owed + 1) if last == A and owed < level else None
            return (B, owed - 1) if owed else None

        return explore((A, 0), step, lambda state: state == (B, 0), symbols=2)


def _blocks(first: int, second: int) -> Word:
    return [A] * first + [B] * second


def _is_valid(word: Word) -> bool:
    return bool(word) and word == _blocks(len(word) // 2, len(word) // 2)
