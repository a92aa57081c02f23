"""Balanced brackets by the recipe of Chang and Bisk: a grammar, and four corruptions."""

from collections.abc import Sequence

import numpy as np

from peanobench import Automaton, BadInput, Batch, Task, Transducer, pad_words
from peanobench.data import Ints
from peanobench.tasks import _brackets as brackets

# The probabilities of S -> empty and S -> (S); S -> SS has the rest.
EMPTY, WRAP = 0.01, 0.30


class Dyck1Paper(Task):
    space = brackets.SPACE

    def __init__(self, corruptions: Sequence[float] = (1, 1, 1, 1)) -> None:
        weights = np.array(corruptions, dtype=float)
        if weights.shape != (4,) or weights.min() < 0 or not 0 < weights.sum() < np.inf:
            raise BadInput(
                f"task.corruptions needs four weights ({', '.join(brackets.CORRUPTIONS)}), "
                f"none negative and not all zero; got {list(corruptions)}"
            )
        self._shares = weights / weights.sum()

    def sample(self, level: int, n: int, rng: np.random.Generator) -> Batch:
        draw = _grammar(1, level, rng)
        rest = self._mix(draw, brackets.max_length(level), n - n // 2 - 1, n // 2, rng)
        return Batch.join([brackets.empty_word(), rest])

    def sample_test(self, level: int, n: int, rng: np.random.Generator) -> Batch:
        draw = _grammar(level, level, rng)
        return self._mix(draw, brackets.max_length(level), n - n // 2, n // 2, rng)

    def sample_long(self, level: int, horizon: int, n: int, rng: np.random.Generator) -> Batch:
        # The grammar cannot promise a length, so these words are walks.
        def draw(limits: Ints) -> Ints:
            lengths = brackets.even_lengths(2 * horizon, limits, len(limits), rng)
            return brackets.valid_walks(np.full(len(limits), level), lengths, rng)

        return self._mix(draw, brackets.max_length(horizon), n - n // 2, n // 2, rng)

    def reference(self, level: int) -> Automaton:
        return brackets.chain(level)

    def transducer(self, level: int) -> Transducer:
        return brackets.WRAPPING

    def _mix(
        self,
        draw: brackets.DrawValid,
        longest: int,
        positives: int,
        negatives: int,
        rng: np.random.Generator,
    ) -> Batch:
        return Batch.join(
            [
                brackets.labelled(draw(np.full(positives, longest)), brackets.VALID),
                brackets.corrupted(draw, longest, rng.multinomial(negatives, self._shares), rng),
            ]
        )


def _grammar(shallowest: int, deepest: int, rng: np.random.Generator) -> brackets.DrawValid:
    return lambda limits: pad_words(
        [_derive(limit // 2, shallowest, deepest, rng) for limit in limits.tolist()]
    )


def _derive(pairs: int, shallowest: int, deepest: int, rng: np.random.Generator) -> list[int]:
    """Rewrite S within a budget of `pairs`, to a depth from `shallowest` to `deepest`.

    SS splits the budget at random, since the grammar alone would seldom stop.
    """
    word: list[int] = []
    # Each entry is an S yet to rewrite, or None for a ")" yet to write.
    pending: list[tuple[int, int, int] | None] = [(pairs, shallowest, deepest)]
    while pending:
        if (entry := pending.pop()) is None:
            word.append(brackets.CLOSE)
            continue
        budget, owed, room = entry
        if budget == owed or room == 0:
            word += [brackets.OPEN] * owed + [brackets.CLOSE] * owed
        elif (rule := rng.random()) >= EMPTY + WRAP:
            share = int(rng.random() * (budget - owed + 1))
            halves = [(share, 0, room), (budget - share, owed, room)]
            pending += halves if rng.random() < 0.5 else halves[::-1]
        elif rule >= EMPTY or owed:
            word.append(brackets.OPEN)
            pending += [None, (budget - 1, max(owed - 1, 0), room - 1)]
    return word
