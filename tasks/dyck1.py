"""Balanced brackets by nesting depth, with test negatives that no shortcut gives away."""

import numpy as np

from peanobench import PAD, Automaton, Batch, Task, Transducer
from peanobench.data import Ints
from peanobench.tasks import _brackets as brackets


class Dyck1(Task):
    space = brackets.SPACE

    def sample(self, level: int, n: int, rng: np.random.Generator) -> Batch:
        """Words up to depth `level`, with negatives of every kind.

        On matched negatives alone a network is free on odd lengths, and extracts badly.
        """
        longest = brackets.max_length(level)

        def depths(count: int) -> Ints:
            return np.where(rng.random(count) < 0.5, level, rng.integers(1, level + 1, count))

        def valid(limits: Ints) -> Ints:
            depth = depths(len(limits))
            lengths = brackets.even_lengths(2 * depth, limits, len(limits), rng)
            return brackets.valid_walks(depth, lengths, rng)

        negatives = n // 2
        each = negatives // 6
        depth = depths(negatives - 4 * each)
        lengths = brackets.even_lengths(2 * depth + 4, longest, len(depth), rng)
        return Batch.join(
            [
                brackets.empty_word(),
                brackets.labelled(valid(np.full(n - negatives - 1, longest)), brackets.VALID),
                brackets.corrupted(valid, longest, [each] * 4, rng),
                _matched_negatives(depth, lengths, rng),
            ]
        )

    def sample_test(self, level: int, n: int, rng: np.random.Generator) -> Batch:
        return self.sample_long(level, level, n, rng)

    def sample_long(self, level: int, horizon: int, n: int, rng: np.random.Generator) -> Batch:
        lengths = brackets.even_lengths(
            2 * horizon + 4, brackets.max_length(horizon), n - n // 2, rng
        )
        depths = np.full(len(lengths), level)
        return Batch.join(
            [
                brackets.labelled(brackets.valid_walks(depths, lengths, rng), brackets.VALID),
                _matched_negatives(depths[: n // 2], lengths[: n // 2], rng),
            ]
        )

    def reference(self, level: int) -> Automaton:
        return brackets.chain(level)

    def transducer(self, level: int) -> Transducer:
        return brackets.WRAPPING


def _matched_negatives(depths: Ints, lengths: Ints, rng: np.random.Generator) -> Batch:
    """Invalid words of these depths and lengths, which start with "(" and end with ")".

    Half have equal counts in the wrong order; half have two brackets too many of one kind.
    """
    kinds = np.resize(["order", "count"], len(depths))
    coins = rng.random(len(depths)) < 0.5
    routes = [_route(*choice) for choice in zip(kinds, depths, coins, strict=True)]
    middles = brackets.walks(np.array(routes, dtype=int).reshape(-1, 4), lengths - 2, rng)
    words = np.pad(middles, [(0, 0), (1, 1)], constant_values=PAD)
    words[:, 0] = brackets.OPEN
    words[np.arange(len(words)), lengths - 1] = brackets.CLOSE
    return Batch(words, np.zeros(len(words), dtype=int), kinds)


def _route(kind: str, depth: int, coin: bool) -> tuple[int, int, int, int]:
    """The heights that a negative visits between its first bracket and its last."""
    if kind == "order":
        return (1, -1, depth, 1) if coin else (1, depth, -1, 1)
    # To end at height 2 with a ")", a word must reach 3.
    return (1, 1, depth, 3 if coin and depth >= 3 else -1)
