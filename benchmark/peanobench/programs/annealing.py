"""Simulated annealing of one pass, for answers of one label, or of one for each symbol.

It changes a complete table at random, and keeps a change that lengthens the description of a
sample by d bits with probability exp(-d / temperature). A wrong label only costs bits, so this
copes with noise.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from peanobench.compiling import compiled, entry
from peanobench.data import PAD, REJECT, Floats, Ints
from peanobench.programs.budget import Budget
from peanobench.programs.cost import table_bits
from peanobench.programs.examples import Examples, error_bits
from peanobench.programs.integers import NO_INTEGER, Integer
from peanobench.programs.interpreter import Memory, Tape, execute, memory_for, read
from peanobench.programs.language import (
    ASSIGN,
    BACKWARDS,
    BOUND,
    DELAY,
    DIGIT,
    END,
    FIRST_SYMBOL,
    FORWARDS,
    HEIGHT,
    KEEP,
    MOVE,
    NEXT,
    NOTHING,
    ONE,
    POP,
    REGISTER,
    REGISTERS,
    SAVED,
    START,
    STOP,
    TICK,
    UNDEFINED,
    WHOLE,
    WRITE,
    ZERO,
    Layout,
    Pass,
    Program,
    Wiring,
    digits_of,
    is_acceptor,
    readings_of,
)

# With more symbols than this, they are sorted into this many classes, which is learned too.
MAX_CLASSES = 7
# With registers the digits share a class, and at most this many other symbols have one each.
MAX_OPERATORS = 12
# A change is given up once it has made this many more examples wrong than it could afford.
PATIENCE = 4
REGISTER_ERROR_BITS = 2
CURRENT, TRIAL, BEST = range(3)


class Machine(NamedTuple):
    """The size of a table: its states, its stack's symbols and its registers. It reads one way."""

    states: int = 1
    symbols: int = 0
    registers: int = 0
    way: int = FORWARDS


class Schedule(NamedTuple):
    """The temperature, in bits, falls geometrically from `hot` to `cold`."""

    steps: int
    hot: float
    cold: float


class Tables(NamedTuple):
    """The current, the trial and the best table, with their classes and choices of integer."""

    entries: Ints
    classes: Ints
    choices: Ints


class _Moves(NamedTuple):
    """What a change may be.

    Attributes:
        free: The classes whose entries may change.
        writes: For each class, whether its entries write.
        sortable: The readings whose class may change.
        integers: The slopes and offsets to choose from.
        digit: The class of the digits, if the table has registers.
        stops: Whether an entry may answer before the end of the word.
    """

    free: Ints
    writes: Ints
    sortable: Ints
    integers: Ints
    role: int
    symbols: int
    digit: int
    labels: int
    numerals: bool
    acceptor: bool
    stops: bool


class _Sample(NamedTuple):
    rows: Ints
    levels: Ints
    answers: Ints
    lengths: Ints
    error_bits: Floats
    # Room to work in.
    errors: Ints
    answer: Ints
    members: Ints


def can_anneal(examples: Examples) -> bool:
    return examples.space.form != "seq2seq" or bool((examples.lengths == examples.sizes).all())


def can_have_registers(examples: Examples) -> bool:
    others = len(examples.space.symbols) - len(digits_of(examples.space))
    return can_anneal(examples) and others <= MAX_OPERATORS


@dataclass
class Annealer:
    """Anneals tables of one size on samples of `examples`. The integers must share their role."""

    examples: Examples
    machine: Machine
    budget: Budget
    rng: np.random.Generator
    integers: Sequence[Integer] = (NO_INTEGER,)

    def __post_init__(self) -> None:
        examples, space, (states, symbols, registers, way) = (
            self.examples,
            self.examples.space,
            self.machine,
        )
        self._wiring = wiring = Wiring(((WHOLE, way),), *self.integers[0])
        self._layout = Layout(way == BACKWARDS and space.form != "word")
        self._answers = examples.written(self._layout)[0]
        self._tape = read(space, wiring, examples.words)
        self._memory = memory_for(space, wiring, self._tape)

        seen = FIRST_SYMBOL + np.setdiff1d(examples.words.symbols, PAD).astype(np.int64)
        digits = FIRST_SYMBOL + np.array(list(digits_of(space)) * bool(registers), dtype=int)
        own = np.setdiff1d(seen, digits)
        sorts = len(own) > MAX_CLASSES and not registers
        first = FIRST_SYMBOL + bool(len(digits))
        # The last class is for the readings that never occur, and stays undefined.
        unseen = first + (MAX_CLASSES if sorts else len(own))
        classes = np.full(readings_of(space, wiring), unseen, dtype=np.int32)
        classes[:FIRST_SYMBOL], classes[digits] = range(FIRST_SYMBOL), FIRST_SYMBOL
        classes[own] = first + np.arange(len(own)) * (not sorts)

        writes = np.full(unseen + 1, space.form != "word", dtype=np.int64)
        writes[[START, END, TICK]] = 0, space.form == "word", 0
        if space.form == "positions":
            writes[END if way == BACKWARDS else START] = 1
        special = [START] * bool(writes[START] or registers) + [END] * bool(writes[END])
        free = [*special, *[TICK] * (wiring.role == DELAY), *range(FIRST_SYMBOL, unseen)]
        self._moves = _Moves(
            *(
                np.array(free),
                writes,
                own if sorts else own[:0],
                np.array(self.integers)[:, 1:].copy(),
            ),
            *(wiring.role, symbols, FIRST_SYMBOL if len(digits) else -1, examples.labels),
            *(space.labels is None, is_acceptor(space), space.form == "word" and not registers),
        )
        tops = 1 if registers else 1 + symbols * (1 + (wiring.role == BOUND))
        idle = [0, KEEP, NOTHING, NOTHING]
        idle += [each for own in range(registers) for each in (REGISTERS + own, ZERO, ZERO)]
        entries = np.tile(np.array(idle, dtype=np.int32), (3, states, tops, unseen + 1, 1))
        entries[..., NEXT] = np.arange(states)[:, None, None]
        entries[..., writes > 0, WRITE] = REGISTER if registers else REJECT
        entries[..., END, NEXT] = STOP
        entries[:, 1:, :, START, NEXT] = entries[..., unseen, NEXT] = UNDEFINED
        if wiring.role != DELAY:
            entries[..., TICK, NEXT] = UNDEFINED
        else:
            # The ticks come first, so START is met in any state.
            entries[..., START, NEXT] = np.arange(states)[:, None]
        self._idle = Tables(entries, np.tile(classes, (3, 1)), np.zeros(3, dtype=np.int64))

    @property
    def sorts_symbols(self) -> bool:
        return bool(len(self._moves.sortable))

    def anneal(
        self, rows: Ints, schedule: Schedule, start: Tables | None = None
    ) -> tuple[Tables, float]:
        """Give the best table for these rows, and its bits with those of its errors."""
        moves, registers = self._moves, self.machine.registers
        if registers and start is None:
            # A stack that comes too early is put to the wrong use, and stays.
            moves = moves._replace(symbols=0)
        tables = Tables(*(each[[BEST] * 3] for each in start or self._idle))
        scored = int(self.examples.lengths[rows].sum())
        costs = error_bits(scored, self.examples.labels)
        if registers:
            # Near chance that cost hardly falls with the errors, and registers start there.
            costs = REGISTER_ERROR_BITS * np.arange(scored + 1.0)
        given = rows, self.examples.levels, self._answers, self.examples.lengths, costs
        sizes = (2, len(rows)), self._tape.readings.shape[1] + 1, tables.entries.shape[3]
        sample = _Sample(*given, *(np.zeros(each, dtype=np.int32) for each in sizes))
        seed, drawn = int(self.rng.integers(2**32)), start is None and not registers
        own = Schedule(int(schedule.steps), float(schedule.hot), float(schedule.cold))
        bits, work = _anneal(tables, moves, sample, self._tape, self._memory, own, seed, drawn)
        self.budget.spend(work)
        return tables, bits

    def bits(self, rows: Ints, tables: Tables) -> float:
        return self.anneal(rows, Schedule(0, 1, 1), tables)[1]

    def program(self, tables: Tables) -> Program:
        _, slope, offset = self.integers[tables.choices[BEST]]
        wiring = self._wiring._replace(slope=slope, offset=offset)
        own = Pass(wiring, tables.classes[BEST].copy(), tables.entries[BEST].copy())
        return Program(self.examples.space, (), self._layout, (own,))


@entry
def _anneal(
    tables: Tables,
    moves: _Moves,
    sample: _Sample,
    tape: Tape,
    memory: Memory,
    schedule: Schedule,
    seed: int,
    drawn: bool,
) -> tuple[float, int]:
    np.random.seed(seed)
    entries, (_, states, tops, classes, columns) = tables.entries, tables.entries.shape
    # A random start has no early stop and ignores the top of the stack.
    for state in range(states if drawn and not len(moves.sortable) else 0):
        for own in moves.free:
            _draw_entry(entries[TRIAL], moves, state, own, 0, tops, False)
    tables.choices[TRIAL] = _below(len(moves.integers)) if drawn else tables.choices[TRIAL]
    current = best = np.inf
    errors = work = 0
    for step in range(schedule.steps + 1):
        heat = schedule.hot * (schedule.cold / schedule.hot) ** (step / max(schedule.steps, 1))
        if step:
            _copy(tables, CURRENT, TRIAL)
            while _change(tables, moves):
                pass
        bits = _bits(tables, moves, sample.members)
        room = current - heat * np.log(1 - np.random.random()) - bits
        allowed = np.searchsorted(sample.error_bits, room) - 1
        own, done = _score(tables, moves, sample, tape, memory, errors, allowed, step > 0)
        work += done + 20 + states * tops * classes * columns // 3
        if own <= allowed:
            _copy(tables, TRIAL, CURRENT)
            for index in range(len(sample.rows)):
                sample.errors[CURRENT, index] = sample.errors[TRIAL, index]
            errors, current = own, bits + sample.error_bits[own]
            if current < best:
                _copy(tables, TRIAL, BEST)
                best = current
    return best, work


@compiled
def _score(
    tables: Tables,
    moves: _Moves,
    sample: _Sample,
    tape: Tape,
    memory: Memory,
    before: int,
    allowed: int,
    gives_up: bool,
) -> tuple[int, int]:
    """Count the trial's errors and the work. It stops early with a count above `allowed`."""
    table, classes, answer = tables.entries[TRIAL], tables.classes[TRIAL], sample.answer
    slope, offset = moves.integers[tables.choices[TRIAL]]
    errors = change = work = 0
    for index in range(len(sample.rows)):
        row = sample.rows[index]
        k, readings = slope * sample.levels[row] + offset, tape.readings[row, : tape.sizes[row]]
        length, wrong = execute(table, classes, moves.role, k, readings, memory, answer, 0), 0
        for place in range(sample.lengths[row]):
            wanted = sample.answers[row, place]
            wrong += wanted != PAD and (place >= length or answer[place] != wanted)
        sample.errors[TRIAL, index], work = wrong, work + len(readings) * (table.shape[3] // 3)
        errors, change = errors + wrong, change + wrong - sample.errors[CURRENT, index]
        margin = PATIENCE * sample.lengths[row] + max(allowed - before, 0)
        if errors > allowed or (gives_up and change > margin):
            return max(errors, allowed + 1), work
    return errors, work


@compiled
def _bits(tables: Tables, moves: _Moves, members: Ints) -> float:
    """To the table's bits, add those that say each symbol's class."""
    sortable, bits = len(moves.sortable), 0.0
    for own in range(len(members)):
        members[own] = own < FIRST_SYMBOL or not sortable
    for reading in moves.sortable:
        members[tables.classes[TRIAL, reading]] += 1
    for own in range(FIRST_SYMBOL, len(members) if sortable else 0):
        bits += members[own] * np.log2(sortable / max(members[own], 1))
    return bits + table_bits(tables.entries[TRIAL], members, moves.labels, moves.acceptor)


@compiled
def _copy(tables: Tables, source: int, target: int) -> None:
    old, new = tables.entries[source].flat, tables.entries[target].flat
    for index in range(tables.entries[source].size):
        new[index] = old[index]
    for index in range(tables.classes.shape[1]):
        tables.classes[target, index] = tables.classes[source, index]
    tables.choices[target] = tables.choices[source]


@compiled
def _below(n: int) -> int:
    return int(np.random.random() * n)


@compiled
def _by_chance(probability: float) -> bool:
    return np.random.random() < probability


@compiled
def _change(tables: Tables, moves: _Moves) -> bool:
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
        _draw_entry(table, moves, state, own, low, low + 1 if alone else tops, True)
    return _by_chance(0.5)


@compiled
def _draw_entry(
    table: Ints, moves: _Moves, state: int, own: int, low: int, high: int, freely: bool
) -> None:
    """Give the tops from `low` to `high` one new entry, or change one part of theirs."""
    label = HEIGHT if moves.numerals and moves.symbols and _by_chance(0.5) else _below(moves.labels)
    following, move = (
        _below(table.shape[0]),
        _below(moves.symbols + 2) - 1 if moves.symbols else KEEP,
    )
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
def _change_assignments(row: Ints, moves: _Moves, own: int) -> None:
    """`row` has an entry for each class."""
    action, kind, other = row[own], np.random.random(), moves.free[_below(len(moves.free))]
    registers = (len(action) - ASSIGN) // 3
    register, source = _below(registers), _below(registers)
    if kind < 0.1 and moves.symbols and min(own, other) > max(moves.digit, TICK) and own != other:
        _draw_brackets(row, moves, own, other)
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
def _draw_brackets(row: Ints, moves: _Moves, pushes: int, pops: int) -> None:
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
def _draw_assignment(action: Ints, moves: _Moves, own: int, register: int) -> None:
    first, kind, itself = ASSIGN + 3 * register, np.random.random(), REGISTERS + register
    x, y, z = (
        _operand(action, moves, own),
        _operand(action, moves, own),
        _operand(action, moves, own),
    )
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
def _operand(action: Ints, moves: _Moves, own: int) -> int:
    registers = (len(action) - ASSIGN) // 3
    if action[MOVE] == POP and _by_chance(0.5):
        return SAVED + _below(registers)
    if own == moves.digit and _by_chance(0.25):
        return DIGIT
    if own != START and _by_chance(0.6):
        return REGISTERS + _below(registers)
    return ONE if _by_chance(0.25) else _below(DIGIT)
