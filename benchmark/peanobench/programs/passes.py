"""Searching for programs of several passes, each of which goes on where the one before left off."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import product
from math import log2
from typing import NamedTuple

import numpy as np

from peanobench.data import Ints
from peanobench.programs.beam import ERROR_BITS, FREELY, Beam, Goal, compact, search_pass
from peanobench.programs.budget import Budget
from peanobench.programs.cost import layout_bits, wiring_bits
from peanobench.programs.examples import Examples
from peanobench.programs.integers import NO_INTEGER, Integer
from peanobench.programs.interpreter import Tape, read
from peanobench.programs.language import (
    BACKWARDS,
    BOUND,
    DWELL,
    END,
    FORWARDS,
    MODULUS,
    PLAIN,
    REPEAT,
    START,
    WHOLE,
    Layout,
    Pass,
    Program,
    Wiring,
    readings_of,
)

MAX_PASSES, MAX_READINGS, LONGEST_WITH_INTEGER = 6, 2000, 500
# So many unfinished programs get another pass, if their last wrote this share of what was left.
KEPT, LEAST_SHARE = 3, 0.05
# The work of one beam, for each table that it holds.
WORK_PER_TABLE = 4_000_000


class _Partial(NamedTuple):
    """An unfinished program, and how much of each answer it writes."""

    layout: Layout
    passes: tuple[Pass, ...]
    bits: float
    written: Ints
    unwritten: int


def wirings(examples: Examples, integers: Sequence[Integer]) -> list[Wiring]:
    """List the ways to read: the whole input with each integer, and the fields side by side."""
    # The beam has no registers, and answers with a label for each prefix have no room for more.
    unfit = MODULUS, *(REPEAT, DWELL) * (examples.space.form == "positions")
    own = [each for each in integers if each[0] not in unfit]
    if examples.sizes.max() > LONGEST_WITH_INTEGER:
        own = [each for each in own if each == NO_INTEGER]
    found = [Wiring(((WHOLE, way),), *each) for each in own for way in (FORWARDS, BACKWARDS)]
    if NO_INTEGER in integers:
        fields = len(examples.separators) + 1 if examples.separators else 0
        for ways in product((None, FORWARDS, BACKWARDS), repeat=fields):
            found.append(Wiring(tuple((f, way) for f, way in enumerate(ways, start=1) if way)))
    return [each for each in found if readings_of(examples.space, each) <= MAX_READINGS]


def search_passes(
    examples: Examples,
    layouts: Sequence[Layout],
    ways: Sequence[Wiring],
    beam: Beam,
    budget: Budget,
    most: int = MAX_PASSES,
) -> Iterator[Program]:
    """Yield programs of up to `most` passes for `examples`, each shorter than the one before."""
    space, label_bits = examples.space, log2(examples.labels)
    wanted = {layout: examples.written(layout) for layout in layouts}
    bound = examples.bits_without_a_program + len(examples)

    @cache
    def tape_of(wiring: Wiring) -> tuple[Tape, Ints]:
        tape = read(space, wiring, examples.words)
        budget.spend(tape.readings.size)
        return compact(tape, readings_of(space, wiring))

    def extended(start: _Partial, wiring: Wiring, counter: bool, last: bool) -> _Partial | None:
        answers, lengths = wanted[start.layout]
        silent_at = (
            FREELY if space.form != "positions" else START if start.layout.backwards else END
        )
        labels = start.layout.pad, examples.labels, space.labels is None
        goal = Goal(answers, lengths, start.written, *labels, silent_at)
        bits, work = start.bits + wiring_bits(wiring) + counter, WORK_PER_TABLE * beam.width
        if bits >= bound or not budget.left:
            return None
        work = min(work, budget.left)
        own = beam._replace(counter=counter, last=last, bound=bound - bits, max_work=work)
        found, work = search_pass(wiring, *tape_of(wiring), goal, own)
        budget.spend(work)
        if found is None:
            return None
        left = 0 if last else int((lengths - found.written).clip(0).sum())
        passes = *start.passes, found.pass_
        return _Partial(start.layout, passes, bits + found.bits, found.written, left)

    starts = []
    for layout, (_, lengths) in wanted.items():
        # An answer that ends in the pad will be wrong, though the beam does not see that.
        lost = (examples.lengths - np.maximum(lengths, layout.keeps_one)).clip(0).sum()
        bits = layout_bits(layout) + (label_bits + ERROR_BITS) * float(lost)
        starts.append(_Partial(layout, (), bits, np.zeros_like(lengths), int(lengths.sum())))
    for count in range(1, (most if space.form == "seq2seq" else 1) + 1):
        unfinished = []
        lasts = [True, False][: 1 + (count < most and space.form == "seq2seq")]
        for last, counter, wiring, start in product(lasts, (False, True), ways, starts):
            # Of the passes with an integer, only one with a bound has a counter.
            if wiring.role != PLAIN and counter != (wiring.role == BOUND):
                continue
            if (made := extended(start, wiring, counter, last)) is None:
                continue
            if not made.unwritten and made.bits < bound:
                bound = made.bits
                yield Program(space, examples.separators, made.layout, made.passes)
            elif made.unwritten <= (1 - LEAST_SHARE) * start.unwritten:
                unfinished.append(made)
        unfinished.sort(key=lambda each: each.bits + label_bits * each.unwritten, reverse=True)
        # Of those that have written the same, the cheapest comes last and stays.
        distinct = {(each.layout, each.written.tobytes()): each for each in unfinished}
        starts = sorted(distinct.values(), key=lambda each: each.bits + label_bits * each.unwritten)
        starts = [each for each in starts if each.bits < bound][:KEPT]
