"""Beam search for the table of one pass, built an entry at a time.

Each example runs until it needs an entry that is still undefined, and waits there. A step defines
the entry at which most examples wait, in every way that their answers allow, and lets them run on.
"""

from typing import NamedTuple

import numpy as np

from peanobench.compiling import compiled, entry
from peanobench.data import PAD, Floats, Ints
from peanobench.programs.interpreter import NONE, Tape, bound_of, moved, top_of
from peanobench.programs.language import (
    ASSIGN,
    BOUND,
    END,
    FIRST_SYMBOL,
    HEIGHT,
    KEEP,
    MOVE,
    NEXT,
    NO_PAD,
    NOTHING,
    POP,
    START,
    TICK,
    UNDEFINED,
    WRITE,
    WRITE_SECOND,
    Pass,
    Wiring,
)

MAX_STATES = 12
# What a wrong label costs under noise, beyond the bits of the right one.
ERROR_BITS = 5.0
# How far an example has come. It waits at `ENTRY`, or that is `NONE` once it is through.
PLACE, STATE, COUNTER, WRITTEN, ENTRY = range(5)
# What is known of a table: its bits with those of its errors, the labels still to write, its
# states, and its rank in the beam.
BITS, UNWRITTEN, STATES, RANK = range(4)
# What is wanted after the end of an answer that has no pad.
NO_MORE = -9
# In place of the one reading at which nothing is written, where any may write up to two labels.
FREELY = -1


class Goal(NamedTuple):
    """What a pass is to write: `answers` from the place `written` on, up to `lengths`."""

    answers: Ints
    lengths: Ints
    written: Ints
    pad: int
    labels: int
    numerals: bool
    silent_at: int


class Beam(NamedTuple):
    """How to search.

    Attributes:
        looks_ahead: Whether examples that wait together and want one label count as written.
        tolerant: Whether a label may be wrong, at a cost.
        last: Whether the pass must finish the answers.
        bound: The bits at which a table is given up.
    """

    width: int
    looks_ahead: bool
    tolerant: bool
    counter: bool = False
    last: bool = True
    bound: float = np.inf
    max_work: int = 0


class Found(NamedTuple):
    """A pass, its bits with those of its errors, and how much of each answer is then written."""

    pass_: Pass
    bits: float
    written: Ints


class _Tables(NamedTuple):
    """Partial tables along the first axis: two beams, which take turns, and then the best."""

    entries: Ints
    runs: Ints
    scores: Floats


class _Scratch(NamedTuple):
    """Room to work in. An option is an entry, then the table and the place that it is for."""

    waiting: Ints
    counts: Ints
    votes: Ints
    stamp: Ints
    run: Ints
    options: Ints
    ranks: Floats


def compact(tape: Tape, readings: int) -> tuple[Tape, Ints]:
    """Number the readings that occur, and give each reading's number. The rest share the last."""
    occurs = np.bincount(tape.readings.ravel(), minlength=readings) > 0
    occurs[:FIRST_SYMBOL] = True
    classes = np.where(occurs, occurs.cumsum() - 1, occurs.sum()).astype(np.int32)
    return tape._replace(readings=classes[tape.readings]), classes


def search_pass(
    wiring: Wiring, tape: Tape, classes: Ints, goal: Goal, beam: Beam
) -> tuple[Found | None, int]:
    """Give the cheapest pass that was found, and the work done. `compact` gives the tape."""
    tops = 3 if wiring.role == BOUND else 1 + beam.counter
    shape = MAX_STATES, tops, int(classes.max()) + 1
    n, slots = len(tape.sizes), 2 * beam.width + 1
    size = shape[0] * shape[1] * shape[2]
    tables = _Tables(
        np.empty((slots, size, ASSIGN), np.int32),
        np.empty((slots, n, ENTRY + 1), np.int32),
        np.full((slots, RANK + 1), np.inf),
    )
    tables.entries[0] = UNDEFINED, KEEP, NOTHING, NOTHING
    scratch = _Scratch(
        waiting=np.zeros(n, np.int32),
        counts=np.zeros(size, np.int32),
        votes=np.zeros((size, 2), np.int32),
        stamp=np.zeros(1, np.int32),
        run=np.zeros(ENTRY + 1, np.int32),
        options=np.zeros((beam.width, ASSIGN + 2), np.int32),
        ranks=np.zeros((beam.width, RANK + 1)),
    )
    work = _search(tape, goal, beam, (wiring.role, *shape[1:]), tables, scratch)
    if not np.isfinite(bits := tables.scores[-1, BITS]):
        return None, work
    table = tables.entries[-1].reshape(*shape, ASSIGN)[: int(tables.scores[-1, STATES])]
    written = tables.runs[-1, :, WRITTEN].astype(np.int64)
    return Found(Pass(wiring, classes, table.copy()), float(bits), written), work


Shape = tuple[int, int, int]
"""The role of the pass's integer, and its table's numbers of tops and of classes."""


@entry
def _search(
    tape: Tape, goal: Goal, beam: Beam, shape: Shape, tables: _Tables, scratch: _Scratch
) -> int:
    entries, runs, scores = tables
    best, n, label_bits = 2 * beam.width, len(tape.sizes), np.log2(goal.labels)
    # A constant start can be a pass of its own, so START writes only where each reading must.
    for top in range(shape[1] if goal.silent_at != END else 0):
        entries[0, top * shape[2] + START, NEXT] = 0
    scores[0, BITS], scores[0, UNWRITTEN], scores[0, STATES] = 0, 0, 1
    for row in range(n):
        runs[0, row, PLACE] = runs[0, row, STATE] = runs[0, row, COUNTER] = 0
        runs[0, row, WRITTEN] = goal.written[row]
        _resume(tape, goal, beam, shape, entries[0], row, runs[0, row])
        for place in range(goal.written[row], goal.lengths[row]):
            scores[0, UNWRITTEN] += goal.answers[row, place] != PAD
    first, count, work, bound = 0, 1, 0, beam.bound
    while count and work < beam.max_work:
        chosen = 0
        for slot in range(first, first + count):
            work += 2 * n + len(scratch.counts) // 4
            target = _busiest(runs[slot], beam.last, shape[2], scratch.counts)
            if target != NONE:
                chosen, done = _try_entry(
                    tape, goal, beam, shape, tables, scratch, slot, target, chosen, bound
                )
                work += done
                continue
            total = scores[slot, BITS] + label_bits * scores[slot, UNWRITTEN]
            if total < bound or (not beam.last and total < scores[best, RANK]):
                _copy(tables, slot, best)
                scores[best, RANK], bound = total, min(bound, total)
        first, count = beam.width - first, chosen
        for index in range(chosen):
            option, slot = scratch.options[index], first + index
            _copy(tables, option[ASSIGN], slot)
            for column in range(ASSIGN):
                entries[slot, option[ASSIGN + 1], column] = option[column]
                scores[slot, column] = scratch.ranks[index, column]
            for row in range(n):
                if runs[slot, row, ENTRY] == option[ASSIGN + 1]:
                    _resume(tape, goal, beam, shape, entries[slot], row, runs[slot, row])
    return work


@compiled
def _copy(tables: _Tables, source: int, target: int) -> None:
    for index in range(tables.entries.shape[1]):
        for column in range(ASSIGN):
            tables.entries[target, index, column] = tables.entries[source, index, column]
    for row in range(tables.runs.shape[1]):
        for column in range(ENTRY + 1):
            tables.runs[target, row, column] = tables.runs[source, row, column]
    for column in range(RANK + 1):
        tables.scores[target, column] = tables.scores[source, column]


@compiled
def _busiest(runs: Ints, ends_first: bool, classes: int, counts: Ints) -> int:
    """In a last pass the end of the input goes first, as it soonest shows a table to be wrong."""
    target, most = NONE, 0
    for row in range(len(runs)):
        own = runs[row, ENTRY]
        if own != NONE:
            counts[own] += 1
    for row in range(len(runs)):
        own = runs[row, ENTRY]
        if own != NONE and counts[own]:
            count = counts[own] + len(runs) * (ends_first and own % classes == END)
            target, most, counts[own] = own if count > most else target, max(most, count), 0
    return target


@compiled
def _wanted(goal: Goal, row: int, place: int) -> int:
    if place < goal.lengths[row]:
        return int(goal.answers[row, place])
    return NO_MORE if goal.pad == NO_PAD else goal.pad


@compiled
def _resume(
    tape: Tape, goal: Goal, beam: Beam, shape: Shape, entries: Ints, row: int, run: Ints
) -> tuple[int, int]:
    """Run an example on until it waits or is through. Gives its labels done, and those wrong."""
    role, tops, classes = shape
    place, state, counter, written = run[PLACE], run[STATE], run[COUNTER], run[WRITTEN]
    bound, done, errors, waits = bound_of(role, tape.integers[row]), 0, 0, NONE
    while place < tape.sizes[row] and (beam.tolerant or not errors):
        top = top_of(min(counter, 1), counter, bound, tops)
        index = (state * tops + top) * classes + tape.readings[row, place]
        if entries[index, NEXT] == UNDEFINED:
            waits = index
            break
        state, counter = entries[index, NEXT], moved(counter, entries[index, MOVE], bound)
        for label in entries[index, WRITE], entries[index, WRITE_SECOND]:
            if label != NOTHING:
                wanted = _wanted(goal, row, written)
                if wanted != PAD:
                    errors += wanted != (counter if label == HEIGHT else label)
                    done += written < goal.lengths[row]
                written += 1
        place += 1
    while waits == NONE and beam.last and written < goal.lengths[row]:
        is_scored = goal.answers[row, written] != PAD
        done, errors, written = done + is_scored, errors + is_scored, written + 1
    run[PLACE], run[STATE], run[COUNTER], run[WRITTEN] = place, state, counter, written
    run[ENTRY] = waits
    return done, errors


@compiled
def _majority(goal: Goal, runs: Ints, rows: Ints, ahead: int, unanimous: bool) -> int:
    """Give the label that most of `rows` want (Boyer and Moore's vote), or else `NO_MORE`."""
    label = lead = 0
    for row in rows:
        wanted = _wanted(goal, row, runs[row, WRITTEN] + ahead)
        if wanted != PAD:
            if unanimous and lead and wanted != label:
                return NO_MORE
            label = label if lead else wanted
            lead += 1 if wanted == label else -1
    return label


@compiled
def _vote(goal: Goal, row: int, run: Ints, votes: Ints, stamp: int, base: int) -> int:
    """Give 1 if an example wants the same label as the first that waits where it does."""
    own = run[ENTRY]
    if own == NONE or run[WRITTEN] >= goal.lengths[row]:
        return 0
    if votes[own, 0] != stamp and votes[own, 0] != base:
        votes[own, 0], votes[own, 1] = stamp, goal.answers[row, run[WRITTEN]]
        return 0
    return int(votes[own, 1] == goal.answers[row, run[WRITTEN]])


@compiled
def _try_entry(
    tape: Tape,
    goal: Goal,
    beam: Beam,
    shape: Shape,
    tables: _Tables,
    scratch: _Scratch,
    slot: int,
    target: int,
    chosen: int,
    bound: float,
) -> tuple[int, int]:
    """Rank every option for one entry among the `chosen` so far. Gives their number, and work."""
    entries, runs = tables.entries[slot], tables.runs[slot]
    score, run = tables.scores[slot], scratch.run
    label_bits, states, reading = np.log2(goal.labels), int(score[STATES]), target % shape[2]
    # Stamps tell which votes belong to this table, and which to one option. None is used twice.
    base = _next_stamp(scratch)
    count = agreeing = work = 0
    for row in range(len(runs)):
        if runs[row, ENTRY] == target:
            scratch.waiting[count], count = row, count + 1
        elif beam.looks_ahead:
            agreeing += _vote(goal, row, runs[row], scratch.votes, base, base)
    rows, action = scratch.waiting[:count], entries[target]
    first = _majority(goal, runs, rows, 0, not beam.tolerant)
    second = _majority(goal, runs, rows, 1, not beam.tolerant)
    is_silent = goal.silent_at != FREELY and (reading == goal.silent_at or reading == TICK)
    for kind in range(4):
        action[WRITE] = HEIGHT if kind == 1 else NOTHING if kind == 3 else first
        action[WRITE_SECOND] = second if kind == 0 else NOTHING
        if (
            (action[WRITE] == NO_MORE or action[WRITE_SECOND] == NO_MORE)
            or (kind == 1 and not (goal.numerals and shape[1] > 1))
            or (goal.silent_at != FREELY and (kind == 0 or (kind == 3) != is_silent))
        ):
            continue
        bits = score[BITS] + np.log2(3) + label_bits * ((action[WRITE] >= 0) + (kind == 0))
        moves = 3 if shape[1] > 1 and reading != END else 1
        nexts = min(states + 1, MAX_STATES) if reading != END else 1
        bits += np.log2(moves * nexts)
        for option in range(moves * nexts if bits < bound else 0):
            action[NEXT] = option // moves
            action[MOVE] = POP if option % moves == 2 else option % moves
            stamp, done, errors, votes = _next_stamp(scratch), 0, 0, agreeing
            for row in rows:
                for column in range(ENTRY):
                    run[column] = runs[row, column]
                more, wrong = _resume(tape, goal, beam, shape, entries, row, run)
                done, errors = done + more, errors + wrong
                work += 2 + run[PLACE] - runs[row, PLACE]
                if errors > (3 + done // 4 if beam.tolerant else 0):
                    break
                if beam.looks_ahead:
                    votes += _vote(goal, row, run, scratch.votes, stamp, base)
            else:
                own = bits + errors * (label_bits + ERROR_BITS) + (action[NEXT] == states)
                unwritten = score[UNWRITTEN] - done
                if own < bound:
                    rank = own + label_bits * (unwritten - votes)
                    facts = own, unwritten, float(max(states, action[NEXT] + 1)), rank
                    chosen = _insert(scratch, chosen, action, slot, target, facts)
    action[NEXT], action[MOVE] = UNDEFINED, KEEP
    action[WRITE] = action[WRITE_SECOND] = NOTHING
    return chosen, work


@compiled
def _next_stamp(scratch: _Scratch) -> int:
    scratch.stamp[0] += 1
    return int(scratch.stamp[0])


@compiled
def _insert(
    scratch: _Scratch,
    chosen: int,
    action: Ints,
    slot: int,
    target: int,
    facts: tuple[float, float, float, float],
) -> int:
    """Keep the options sorted by rank. Of two that are equal, the earlier stays ahead."""
    options, ranks, place = scratch.options, scratch.ranks, chosen
    while place and facts[RANK] < ranks[place - 1, RANK]:
        place -= 1
    if place == len(options):
        return chosen
    for lower in range(min(chosen, len(options) - 1), place, -1):
        for column in range(options.shape[1]):
            options[lower, column] = options[lower - 1, column]
        for column in range(ranks.shape[1]):
            ranks[lower, column] = ranks[lower - 1, column]
    for column in range(ASSIGN):
        options[place, column], ranks[place, column] = action[column], facts[column]
    options[place, ASSIGN], options[place, ASSIGN + 1] = slot, target
    return min(chosen + 1, len(options))
