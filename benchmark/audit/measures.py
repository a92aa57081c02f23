"""Numbers that may tell how hard a level is, each with the spread that says how sure it is."""

import math
from collections import Counter
from collections.abc import Sequence
from itertools import permutations
from typing import NamedTuple, Self

import numpy as np

from peanobench.audit.samples import at_most, valid_part
from peanobench.data import PAD, Batch, Floats, Ints, Space, input_keys
from peanobench.metrics.entropy import entropy

ENTROPY = "entropy"
MOST_COUNTED_SYMBOLS = 64
LONGEST_CONTEXT = 3
MEASURED_CELLS = 2**18
FEWEST_EXAMPLES = 3

Pair = tuple[int, int]


class Estimate(NamedTuple):
    mean: float
    variance: float = 0.0
    examples: int = 1

    @classmethod
    def of(cls, values: Floats | Ints) -> Self:
        return cls(float(values.mean()), float(values.var()), len(values))

    def rise_to(self, other: Self) -> float:
        """In standard errors. A small sample may lack spread by luck, so the larger counts."""
        spread = max(self.variance, other.variance) * (1 / self.examples + 1 / other.examples)
        return (other.mean - self.mean) / math.sqrt(spread + 1e-18)


def measured(space: Space, batch: Batch, pairs: Sequence[Pair]) -> dict[str, Estimate]:
    """`pairs` are symbols that open and close."""
    batch = at_most(at_most(batch), max(100, MEASURED_CELLS // max(1, batch.inputs[0].size)))
    found = {ENTROPY: Estimate.of(code_lengths(batch.inputs, len(space.symbols)))}
    valid = valid_part(space, batch)
    if len(valid) < FEWEST_EXAMPLES:
        return found
    values = of_inputs(space, valid.inputs, pairs)
    if valid is batch:
        targets = batch.targets.reshape(len(batch), -1)
        values["the highest label"] = targets.max(axis=1, initial=PAD)
        values["the sum of the labels"] = targets.clip(min=0).sum(axis=1)
    return found | {name: Estimate.of(each) for name, each in values.items()}


def of_inputs(space: Space, inputs: Ints, pairs: Sequence[Pair]) -> dict[str, Ints]:
    words = inputs.reshape(len(inputs), -1)
    values = {"length": (words != PAD).sum(axis=1), "the longest run": _longest_run(words)}
    for symbol, name in enumerate(space.symbols[:MOST_COUNTED_SYMBOLS]):
        values[f"the count of {name!r}"] = (words == symbol).sum(axis=1)
    for up, down in pairs:
        heights = ((words == up).astype(np.int32) - (words == down)).cumsum(axis=1)
        name = f"the nesting of {space.symbols[up]!r} and {space.symbols[down]!r}"
        values[name] = heights.max(axis=1, initial=0)
    return values


def bracket_pairs(space: Space, batches: Sequence[Batch]) -> list[Pair]:
    """Symbols of which the first is seldom behind the second, in any valid word."""
    symbols = range(min(len(space.symbols), MOST_COUNTED_SYMBOLS))
    valid = Batch.join(at_most(valid_part(space, each), 50) for each in batches)
    if space.form == "grid" or not len(valid):
        return []
    counts = [(valid.inputs == symbol).cumsum(axis=1, dtype=np.int32) for symbol in symbols]
    return [
        (up, down)
        for up, down in permutations(symbols, 2)
        if counts[down].any() and (counts[up] < counts[down]).any(axis=1).mean() < 0.1
    ]


def seen_entropy(inputs: Ints) -> float:
    return entropy(Counter(input_keys(inputs)))


def code_lengths(inputs: Ints, symbols: int) -> Floats:
    """The bits that each input takes under the best model of a few symbols' context.

    Their mean bounds the entropy from above, and goes on rising where no input comes twice. Each
    symbol is predicted from the counts of all the others.
    """
    words = inputs.reshape(len(inputs), -1).astype(np.int64)
    # Padding, as 0, also stands for a word's start and for its end.
    tokens = np.pad(words - PAD, [(0, 0), (LONGEST_CONTEXT, 1)])
    coded = np.arange(words.shape[1] + 1) <= (words != PAD).sum(axis=1)[:, None]
    rows, places = np.nonzero(coded)
    context, best = np.zeros(len(rows), dtype=np.int64), None
    for back in range(1, LONGEST_CONTEXT + 2):
        both = context * (symbols + 1) + tokens[rows, places + LONGEST_CONTEXT]
        chances = (_occurrences(both) - 0.5) / (_occurrences(context) - 1 + 0.5 * (symbols + 1))
        bits = np.bincount(rows, -np.log2(chances), len(words))
        best = bits if best is None or bits.sum() < best.sum() else best
        context = context * (symbols + 1) + tokens[rows, places + LONGEST_CONTEXT - back]
    return np.asarray(best)


def _occurrences(values: Ints) -> Ints:
    _, places, counts = np.unique(values, return_inverse=True, return_counts=True)
    return counts[places]


def _longest_run(words: Ints) -> Ints:
    goes_on = (words[:, 1:] == words[:, :-1]) & (words[:, 1:] != PAD)
    total = goes_on.cumsum(axis=1)
    runs = total - np.maximum.accumulate(np.where(goes_on, 0, total), axis=1)
    return np.asarray(runs.max(axis=1, initial=0))
