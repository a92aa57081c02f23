"""Simulated annealing of one pass, for answers of one label, or of one for each symbol.

It changes a complete table at random, and keeps a change that lengthens the description of a
sample by d bits with probability exp(-d / temperature). A wrong label only costs bits, so this
copes with noise.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import permutations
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
    BACKWARDS,
    BOUND,
    DELAY,
    END,
    FIRST_SYMBOL,
    FORWARDS,
    KEEP,
    NEXT,
    NOTHING,
    REGISTER,
    REGISTERS,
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
from peanobench.programs.moves import (
    BEST,
    CURRENT,
    MAX_CLASSES,
    TRIAL,
    Moves,
    Tables,
    change,
    draw_start,
)

# With registers the digits share a class, and at most this many other symbols have one each.
MAX_OPERATORS = 12
# A change is given up once it has made this many more examples wrong than it could afford.
PATIENCE = 4
REGISTER_ERROR_BITS = 2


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
    sizes = examples.sizes
    return examples.space.form != "seq2seq" or bool(sizes.any() & (examples.lengths == sizes).all())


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
        examples, space, machine = self.examples, self.examples.space, self.machine
        self._wiring = wiring = Wiring(((WHOLE, machine.way),), *self.integers[0])
        self._layout = Layout(machine.way == BACKWARDS and space.form != "word")
        self._answers = examples.written(self._layout)[0]
        self._tape = read(space, wiring, examples.words)
        self._memory = memory_for(space, wiring, self._tape)
        classes, self._moves = _moves_for(examples, machine, wiring, self.integers)
        table = _idle_table(machine, self._moves)
        self._idle = Tables(np.stack([table] * 3), np.stack([classes] * 3), np.zeros(3, np.int64))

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
        # Other types would be compiled anew.
        own = Schedule(schedule.steps, float(schedule.hot), float(schedule.cold))
        most = self.budget.at_once
        bits, work = _anneal(
            tables, moves, sample, self._tape, self._memory, own, most, seed, drawn
        )
        self.budget.spend(work)
        return tables, bits

    def bits(self, rows: Ints, tables: Tables) -> float:
        return self.anneal(rows, Schedule(0, 1, 1), tables)[1]

    def program(self, tables: Tables) -> Program:
        _, slope, offset = self.integers[tables.choices[BEST]]
        wiring = self._wiring._replace(slope=slope, offset=offset)
        own = Pass(wiring, tables.classes[BEST].copy(), tables.entries[BEST].copy())
        return Program(self.examples.space, (), self._layout, (own,))


def _moves_for(
    examples: Examples, machine: Machine, wiring: Wiring, integers: Sequence[Integer]
) -> tuple[Ints, Moves]:
    """Give each reading's class to begin with, and what may be changed."""
    space, has_registers = examples.space, bool(machine.registers)
    seen = FIRST_SYMBOL + np.setdiff1d(examples.words.symbols, PAD).astype(np.int64)
    digits = FIRST_SYMBOL + np.array(list(digits_of(space)) * has_registers, dtype=int)
    others = np.setdiff1d(seen, digits)
    sorts = len(others) > MAX_CLASSES and not has_registers
    first = FIRST_SYMBOL + bool(len(digits))
    # The last class is for the readings that never occur, and stays undefined.
    unseen = first + (MAX_CLASSES if sorts else len(others))
    classes = np.full(readings_of(space, wiring), unseen, dtype=np.int32)
    classes[:FIRST_SYMBOL], classes[digits] = range(FIRST_SYMBOL), FIRST_SYMBOL
    classes[others] = first if sorts else first + np.arange(len(others))

    writes = np.full(unseen + 1, space.form != "word", dtype=np.int64)
    writes[[START, END, TICK]] = 0, space.form == "word", 0
    if space.form == "positions":
        writes[END if machine.way == BACKWARDS else START] = 1
    acts = {START: writes[START] or has_registers, END: writes[END], TICK: wiring.role == DELAY}
    brackets = _nesting(examples, others.tolist() * has_registers)[:, :: machine.way]
    return classes, Moves(
        free=np.array([*filter(acts.get, acts), *range(FIRST_SYMBOL, unseen)]),
        writes=writes,
        sortable=others if sorts else others[:0],
        brackets=classes[brackets].copy(),
        integers=np.array(integers)[:, 1:].copy(),
        role=wiring.role,
        symbols=machine.symbols,
        digit=FIRST_SYMBOL if len(digits) else -1,
        labels=examples.labels,
        numerals=space.labels is None,
        acceptor=is_acceptor(space),
        stops=space.form == "word" and not has_registers,
    )


def _idle_table(machine: Machine, moves: Moves) -> Ints:
    """Make a table that changes nothing, and writes the same label wherever one is due."""
    states, symbols, registers, _ = machine
    tops = 1 if registers else 1 + symbols * (1 + (moves.role == BOUND))
    idle = [0, KEEP, NOTHING, NOTHING]
    idle += [each for own in range(registers) for each in (REGISTERS + own, ZERO, ZERO)]
    table = np.tile(np.array(idle, dtype=np.int32), (states, tops, len(moves.writes), 1))
    table[..., NEXT] = np.arange(states)[:, None, None]
    table[..., moves.writes > 0, WRITE] = REGISTER if registers else REJECT
    table[..., END, NEXT], table[..., -1, NEXT] = STOP, UNDEFINED
    # Only after ticks is START met in a state other than the first.
    if moves.role != DELAY:
        table[1:, :, START, NEXT] = table[..., TICK, NEXT] = UNDEFINED
    return table


def _nesting(examples: Examples, readings: Sequence[int]) -> Ints:
    """Find the pairs of readings that open and close, one inside another, in most words."""
    pairs, symbols = [], examples.words.symbols + FIRST_SYMBOL
    for opens, closes in permutations(readings, 2):
        heights = np.cumsum((symbols == opens).astype(int) - (symbols == closes), axis=1)
        if np.mean((heights.min(axis=1) >= 0) & (heights[:, -1] == 0)) > 0.9 and heights.max() > 1:
            pairs.append((opens, closes))
    return np.array(pairs, dtype=int).reshape(-1, 2)


@entry
def _anneal(
    tables: Tables,
    moves: Moves,
    sample: _Sample,
    tape: Tape,
    memory: Memory,
    schedule: Schedule,
    max_work: int,
    seed: int,
    drawn: bool,
) -> tuple[float, int]:
    np.random.seed(seed)
    if drawn:
        draw_start(tables, moves)
    current = best = np.inf
    errors = work = 0
    for step in range(schedule.steps + 1):
        heat = schedule.hot * (schedule.cold / schedule.hot) ** (step / max(schedule.steps, 1))
        if step:
            _copy(tables, CURRENT, TRIAL)
            while change(tables, moves):
                pass
        bits = _bits(tables, moves, sample.members)
        room = current - heat * np.log(1 - np.random.random()) - bits
        allowed = np.searchsorted(sample.error_bits, room) - 1
        own, done = _score(tables, moves, sample, tape, memory, errors, allowed, step > 0)
        work += done + 20 + tables.entries[TRIAL].size // 3
        if own <= allowed:
            _copy(tables, TRIAL, CURRENT)
            for index in range(len(sample.rows)):
                sample.errors[CURRENT, index] = sample.errors[TRIAL, index]
            errors, current = own, bits + sample.error_bits[own]
            if current < best:
                _copy(tables, TRIAL, BEST)
                best = current
        if work >= max_work:
            break
    return best, work


@compiled
def _score(
    tables: Tables,
    moves: Moves,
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
    errors = rise = work = 0
    for index in range(len(sample.rows)):
        row = sample.rows[index]
        k, readings = slope * sample.levels[row] + offset, tape.readings[row, : tape.sizes[row]]
        length, wrong = execute(table, classes, moves.role, k, readings, memory, answer, 0), 0
        for place in range(sample.lengths[row]):
            wanted = sample.answers[row, place]
            wrong += wanted != PAD and (place >= length or answer[place] != wanted)
        sample.errors[TRIAL, index], work = wrong, work + len(readings) * (table.shape[3] // 3)
        errors, rise = errors + wrong, rise + wrong - sample.errors[CURRENT, index]
        margin = PATIENCE * sample.lengths[row] + max(allowed - before, 0)
        if errors > allowed or (gives_up and rise > margin):
            return max(errors, allowed + 1), work
    return errors, work


@compiled
def _bits(tables: Tables, moves: Moves, members: Ints) -> float:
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
