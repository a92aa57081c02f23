"""The integers that a pass may have, and how a step on them is read from each level's own."""

from collections.abc import Iterator
from itertools import product

import numpy as np

from peanobench.data import Ints
from peanobench.programs.budget import Budget
from peanobench.programs.examples import Examples
from peanobench.programs.language import (
    BOUND,
    DELAY,
    DWELL,
    MODULUS,
    PLAIN,
    REPEAT,
    SLIDE,
    TURN,
    Program,
)

Integer = tuple[int, int, int]
"""A role, a slope and an offset: K is slope * level + offset."""

NO_INTEGER = PLAIN, 0, 0
MOST = 24
SIGNED, UNSIGNED = (SLIDE, TURN), (REPEAT, DWELL, DELAY, BOUND, MODULUS)

CONSTANT: list[Integer] = [
    *product(SIGNED, [0], (1, -1, 2, -2, 3, -3)),
    *product((REPEAT, DWELL), [0], (2, 3, 4)),
    *product((BOUND, MODULUS), [0], range(2, 13)),
]
"""For a fixed program."""

LINEAR: list[Integer] = [
    *product(SIGNED, (1, -1, 2, -2), (0, 1, -1, 2, -2)),
    *product(UNSIGNED, (1, 2), (0, 1, -1, 2, -2)),
]
"""For a step that is fitted to all the levels at once."""

WIDE: list[Integer] = [
    *product(SIGNED, [0], (k * sign for k in range(1, MOST + 1) for sign in (1, -1))),
    *product((REPEAT, DWELL, DELAY, BOUND), [0], range(1, MOST + 1)),
]
"""For one level alone."""

REFITTED_EXAMPLES = 300


def errors_by_integer(program: Program, index: int, examples: Examples, values: Ints) -> Ints:
    """Count the wrong labels with each of `values` as the K of one pass."""
    wirings = (program.passes[index].wiring._replace(slope=0, offset=k) for k in values.tolist())
    return np.array(
        [examples.wrong(program.with_pass(index, wiring=each)).sum() for each in wirings]
    )


def by_differences(program: Program, examples: Examples, budget: Budget) -> Iterator[Program]:
    """Keep the table of one pass, and fit K to each level. Yields if K rises in equal steps."""
    wiring, levels = program.passes[0].wiring, np.unique(examples.levels).tolist()
    values, best = np.arange(-MOST * (wiring.role in SIGNED), MOST + 1), {}
    for level in levels:
        rows = np.flatnonzero(examples.levels == level)
        own = examples[rows[:: 1 + len(rows) // REFITTED_EXAMPLES]]
        errors = errors_by_integer(program, 0, own, values)
        best[level] = sorted(values[errors == errors.min()].tolist(), key=abs)
        budget.spend(len(values) * int(own.sizes.sum()) * 4)
    # Where several integers fit a level equally well, the smallest step is taken.
    for slope, last in product(sorted(range(-MOST, MOST + 1), key=abs), best[levels[-1]]):
        offset = last - slope * levels[-1]
        if all(slope * level + offset in best[level] for level in levels):
            yield program.with_pass(0, wiring=wiring._replace(slope=slope, offset=offset))
            return
