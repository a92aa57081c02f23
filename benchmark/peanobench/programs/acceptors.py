"""For a task that accepts or rejects: a word is accepted only on evidence.

Most words are in no language of interest, so examples say little about where to reject.
"""

import numpy as np

from peanobench.data import PAD, REJECT
from peanobench.programs.examples import Examples
from peanobench.programs.interpreter import Words, run
from peanobench.programs.language import ASSIGN, KEEP, NEXT, NOTHING, STOP, UNDEFINED, Program
from peanobench.utils import stream

REJECTION = STOP, KEEP, REJECT, NOTHING
PROBES, LONGEST_PROBE, BITS_PER_DOUBLING = 8000, 10, 3


def trimmed(program: Program, examples: Examples) -> Program:
    """Turn each entry into a rejection, unless that adds to the errors."""
    (own,) = program.passes
    if own.table.shape[3] > ASSIGN:
        return program
    table = own.table.copy()
    # The last class has the symbols that were never seen, and still gives no answer.
    seen = table[:, :, :-1]
    seen[seen[..., NEXT] == UNDEFINED] = REJECTION
    program = program.with_pass(0, table=table)
    least = examples.wrong(program).sum()
    for place in map(tuple, np.argwhere((seen != REJECTION).any(axis=3))):
        before, table[place] = table[place].copy(), REJECTION
        if (errors := examples.wrong(program).sum()) > least:
            table[place] = before
        least = min(least, errors)
    return program


def bits_of_acceptance(program: Program) -> float:
    """To break near ties, charge a few bits for each doubling of the short words accepted."""
    rng = stream("probes")
    symbols = rng.integers(len(program.space.symbols), size=(PROBES, LONGEST_PROBE))
    symbols[np.arange(LONGEST_PROBE) > rng.integers(LONGEST_PROBE, size=(PROBES, 1))] = PAD
    symbols = np.unique(symbols, axis=0)
    answers, _ = run(program, Words.cut(symbols, np.full(len(symbols), 3), program.separators))
    return BITS_PER_DOUBLING * float(np.log2(1 + np.count_nonzero(answers[:, 0] > REJECT)))
