"""The random changes that annealing makes to a table."""

from typing import NamedTuple

import numpy as np

from peanobench.compiling import compiled
from peanobench.data import REJECT, Ints
from peanobench.programs.language import (
    ASSIGN,
    DIGIT,
    FIRST_SYMBOL,
    HEIGHT,
    KEEP,
    MOVE,
    NEXT,
    NOTHING,
    ONE,
    POP,
    REGISTERS,
    SAVED,
    START,
    STOP,
    TICK,
    WRITE,
    ZERO,
)

# With more symbols than this, they are sorted into this many classes, which is learned too.
MAX_CLASSES = 7
CURRENT, TRIAL, BEST = range(3)


class Tables(NamedTuple):
    """The current, the trial and the best table, with their classes and choices of integer."""

    entries: Ints
    classes: Ints
    choices: Ints


class Moves(NamedTuple):
    """What a change may be.

    Attributes:
        free: The classes whose entries may change.
        writes: For each class, whether its entries write.
        sortable: The readings whose class may change.
        brackets: The pairs of classes that may push and pop the registers.
        integers: The slopes and offsets to choose from.
        digit: The class of the digits, if the table has registers.
        stops: Whether an entry may answer before the end of the word.
    """

    free: Ints
    writes: Ints
    sortable: Ints
    brackets: Ints
    integers: Ints
    role: int
    symbols: int
    digit: int
    labels: int
    numerals: bool
    acceptor: bool
    stops: bool


@compiled
def _below(n: int) -> int:
    return int(np.random.random() * n)


@compiled
def _by_chance(probability: float) -> bool:
    return np.random.random() < probability


@compiled
def draw_start(tables: Tables, moves: Moves) -> None:
    """Make the trial a random table that never stops early and ignores the top of the stack."""
    table = tables.entries[TRIAL]
    for state in range(0 if len(moves.sortable) else len(table)):
        for own in moves.free:
            _draw_entry(table, moves, state, own, 0, table.shape[1], False)
    tables.choices[TRIAL] = _below(len(moves.integers))


@compiled
def change(tables: Tables, moves: Moves) -> bool:
    """Make one random change to the trial, and tell whether another is to follow."""
    table, classes = tables.entries[TRIAL], tables.classes[TRIAL]
    states, tops, _, columns = table.shape
    own, state = moves.free[_below(len(moves.free))], _below(states)
    if len(moves.integers) > 1 and _by_chance(0.2):
        tables.choices[TRIAL] = _below(len(moves.integers))
    elif columns > ASSIGN:
        _change_assignments(table[0, 0], moves, own)
    elif len(moves.sortable) and _by_chance(0.4):
        own = FIRST_SYMBOL + _below(MAX_CLASSES)
        classes[moves.sortable[_below(len(moves.sortable))]] = own
    else:
        if len(moves.sortable) and own >= FIRST_SYMBOL:
            own = classes[moves.sortable[_below(len(moves.sortable))]] if _by_chance(0.3) else own
        # One top, or all of them, or all but the empty stack.
        alone = _by_chance(0.5)
        low = _below(tops) if alone else int(tops > 2 and _by_chance(0.3))
        if alone and low and moves.acceptor and own >= FIRST_SYMBOL and _by_chance(0.3):
            # Only this top is accepted, as by a closing bracket.
            for top in range(tops):
                action = table[state, top, own]
                action[NEXT], action[MOVE], action[WRITE] = STOP, KEEP, REJECT
            table[state, low, own, NEXT], table[state, low, own, MOVE] = _below(states), POP
            table[state, low, own, WRITE] = NOTHING
        else:
            _draw_entry(table, moves, state, own, low, low + 1 if alone else tops, True)
    return _by_chance(0.5)


@compiled
def _draw_entry(
    table: Ints, moves: Moves, state: int, own: int, low: int, high: int, freely: bool
) -> None:
    """Give the tops from `low` to `high` one new entry, or change one part of theirs."""
    label = HEIGHT if moves.numerals and moves.symbols and _by_chance(0.5) else _below(moves.labels)
    following = _below(table.shape[0])
    move = _below(moves.symbols + 2) - 1 if moves.symbols else KEEP
    stops = freely and moves.stops and own >= FIRST_SYMBOL and _by_chance(0.25)
    label = REJECT if stops and moves.acceptor and _by_chance(0.8) else label
    part = _below(3) if freely and not stops and _by_chance(0.4) else -1
    for top in range(low, high):
        action = table[state, top, own]
        if own < TICK:
            action[WRITE] = label
            continue
        is_whole = part < 0 or action[NEXT] == STOP
        if is_whole or part == NEXT:
            action[NEXT] = STOP if stops else following
        if is_whole or part == MOVE:
            action[MOVE] = KEEP if stops else move
        if is_whole or part == WRITE:
            action[WRITE] = label if stops or moves.writes[own] else NOTHING


@compiled
def _change_assignments(row: Ints, moves: Moves, own: int) -> None:
    """`row` has an entry for each class."""
    action, kind, other = row[own], np.random.random(), moves.free[_below(len(moves.free))]
    registers = (len(action) - ASSIGN) // 3
    register, source = _below(registers), _below(registers)
    if kind < 0.05 and moves.symbols and len(moves.brackets):
        pushes, pops = moves.brackets[_below(len(moves.brackets))]
        _draw_brackets(row, moves, pushes, pops)
    elif kind > 0.93:
        for column in range(ASSIGN, len(action)):
            action[column] = row[other, column] if row[other, column] != DIGIT else ZERO
    elif kind > 0.88:
        # Treat one register as another is treated.
        for part in range(3):
            operand = action[ASSIGN + 3 * source + part]
            is_source = operand == REGISTERS + source or operand == SAVED + source
            action[ASSIGN + 3 * register + part] = operand + is_source * (register - source)
    else:
        _draw_assignment(action, moves, own, register)


@compiled
def _draw_brackets(row: Ints, moves: Moves, pushes: int, pops: int) -> None:
    """A push is of no use without a pop, so they come together, and mostly as a call does.

    The push then starts afresh, and the pop takes the first register for a digit.
    """
    for each in moves.free:
        row[each, MOVE] = KEEP
    row[pushes, MOVE], row[pops, MOVE] = 1, POP
    for column in range(ASSIGN, row.shape[1] if _by_chance(0.8) else ASSIGN):
        row[pushes, column] = row[START, column] if row[START, column] < DIGIT else ZERO
        operand = row[max(moves.digit, FIRST_SYMBOL), column]
        saved = operand + SAVED - REGISTERS if REGISTERS <= operand < SAVED else operand
        row[pops, column] = REGISTERS if operand == DIGIT else saved
    if _by_chance(0.5):
        register = _below((row.shape[1] - ASSIGN) // 3)
        for part in range(3):
            operand = row[pops, ASSIGN + part]
            is_first = operand in (REGISTERS, SAVED)
            row[pops, ASSIGN + 3 * register + part] = operand + is_first * register


@compiled
def _draw_assignment(action: Ints, moves: Moves, own: int, register: int) -> None:
    first, kind, itself = ASSIGN + 3 * register, np.random.random(), REGISTERS + register
    x = _operand(action, moves, own)
    y = _operand(action, moves, own)
    z = _operand(action, moves, own)
    if kind < 0.15:
        x, y, z = itself, ZERO, ZERO
    elif kind < 0.35:
        y = z = ZERO
    elif kind < 0.5:
        x = ZERO
    elif kind < 0.65:
        x = itself
    elif kind < 0.85:
        part = _below(3)
        x = x if part == 0 else action[first]
        y = y if part == 1 else action[first + 1]
        z = z if part == 2 else action[first + 2]
    if y == ZERO or z == ZERO:
        y = z = ZERO
    action[first], action[first + 1], action[first + 2] = x, y, z


@compiled
def _operand(action: Ints, moves: Moves, own: int) -> int:
    registers = (len(action) - ASSIGN) // 3
    if action[MOVE] == POP and _by_chance(0.5):
        return SAVED + _below(registers)
    if own == moves.digit and _by_chance(0.25):
        return DIGIT
    if own != START and _by_chance(0.6):
        return REGISTERS + _below(registers)
    return ONE if _by_chance(0.25) else _below(DIGIT)
