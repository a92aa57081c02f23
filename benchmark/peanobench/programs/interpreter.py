"""Running programs. The leaderboard's page does the same in `templates/program.js`."""

from typing import NamedTuple, Self

import numpy as np

from peanobench.compiling import compiled, entry
from peanobench.data import PAD, Ints, Space, word_lengths
from peanobench.errors import BadInput
from peanobench.limits import MAX_PROGRAM_READINGS
from peanobench.programs.language import (
    ASSIGN,
    BOUND,
    DELAY,
    DIGIT,
    DWELL,
    END,
    FIRST_SYMBOL,
    FORWARDS,
    HEIGHT,
    MAX_FIELDS,
    MAX_REGISTERS,
    MINUS_ONE,
    MODULUS,
    MOVE,
    NEXT,
    NO_PAD,
    NOTHING,
    ONE,
    OPERANDS,
    POP,
    REGISTER,
    REGISTERS,
    REPEAT,
    SAVED,
    SLIDE,
    START,
    STOP,
    TICK,
    TOO_LARGE,
    TURN,
    TWO,
    UNDEFINED,
    WRITE,
    WRITE_SECOND,
    ZERO,
    Program,
    Wiring,
    digits_of,
    readings_of,
)

# In place of a length: there is no answer, or no such field.
NONE = -1


class Words(NamedTuple):
    """Padded inputs, with the level of each, and the first place and length of each field."""

    symbols: Ints
    levels: Ints
    spans: Ints

    @classmethod
    def cut(cls, symbols: Ints, levels: Ints, separators: tuple[int, ...]) -> Self:
        """A word with another number of separators has no fields but the whole."""
        lengths, is_separator = word_lengths(symbols), np.isin(symbols, separators)
        spans = np.full((len(symbols), MAX_FIELDS + 1, 2), NONE, dtype=np.int32)
        spans[:, 0] = np.outer(lengths, [0, 1])
        fits = is_separator.sum(axis=1) == len(separators)
        places = np.nonzero(is_separator[fits])[1].reshape(fits.sum(), len(separators))
        edges = np.column_stack([np.full(len(places), -1), places, lengths[fits]])
        spans[fits, 1 : edges.shape[1]] = np.dstack([edges[:, :-1] + 1, np.diff(edges) - 1])
        return cls(np.ascontiguousarray(symbols, dtype=np.int32), levels.astype(np.int64), spans)


class Tape(NamedTuple):
    """The readings of one pass: a padded row for each word, with its length and its integer."""

    readings: Ints
    sizes: Ints
    integers: Ints


class Memory(NamedTuple):
    """What a pass works in. A row of the stack is a symbol and the registers that it saved."""

    stack: Ints
    operands: Ints
    digits: Ints
    modulus: int


def read(space: Space, wiring: Wiring, words: Words) -> Tape:
    integers = wiring.slope * words.levels + wiring.offset
    length, most = int(words.spans[:, 0, 1].max(initial=0)) + 2, int(integers.max(initial=1))
    room = {REPEAT: length * most, DWELL: length * most, DELAY: length + most}
    if (width := room.get(wiring.role, length)) > MAX_PROGRAM_READINGS:
        raise BadInput(f"at this level a pass would be past {MAX_PROGRAM_READINGS:,} steps")
    tape = Tape(np.zeros((len(integers), width), np.int32), np.zeros_like(integers), integers)
    heads = np.array(wiring.heads, dtype=np.int64).reshape(-1, 2)
    _read(words, heads, wiring.role, len(space.symbols), tape)
    return tape


def memory_for(space: Space, wiring: Wiring, tape: Tape) -> Memory:
    digits = np.zeros(readings_of(space, wiring), dtype=np.int64)
    for symbol, value in digits_of(space).items() if wiring.heads else ():
        digits[FIRST_SYMBOL + symbol] = value
    # After the operands comes room for the registers' new values.
    operands = np.zeros(OPERANDS + MAX_REGISTERS, dtype=np.int64)
    operands[[ONE, MINUS_ONE, TWO]] = 1, -1, 2
    stack = np.zeros((tape.readings.shape[1] + 1, 1 + MAX_REGISTERS), dtype=np.int64)
    return Memory(stack, operands, digits, len(space.labels or ()))


def run(program: Program, words: Words) -> tuple[Ints, Ints]:
    """Give the padded answers and their lengths. A length is `NONE` where there is no answer."""
    space, layout = program.space, program.layout
    tapes = [read(space, each.wiring, words) for each in program.passes]
    writes = (1 + (each.table[..., WRITE_SECOND] != NOTHING).any() for each in program.passes)
    width = sum(most * tape.readings.shape[1] for most, tape in zip(writes, tapes, strict=True))
    answers = np.full((len(words.levels), width + 1), PAD, dtype=np.int32)
    lengths = np.zeros(len(answers), dtype=np.int64)
    for own, tape in zip(program.passes, tapes, strict=True):
        memory = memory_for(space, own.wiring, tape)
        _run_pass(own.table, own.classes, own.wiring.role, tape, memory, answers, lengths)
    _lay_out(answers, lengths, bool(layout.backwards), int(layout.pad), bool(layout.keeps_one))
    return answers[:, : lengths.max(initial=0) + 1], lengths


@entry
def _read(words: Words, heads: Ints, role: int, blank: int, tape: Tape) -> None:
    for row in range(len(tape.sizes)):
        k, readings, size, length, has_fields = tape.integers[row], tape.readings[row], 0, 0, True
        for head in range(len(heads)):
            length = max(length, words.spans[row, heads[head, 0], 1])
            has_fields &= words.spans[row, heads[head, 0], 1] != NONE
        for _ in range(k if role == DELAY else 0):
            readings[size], size = TICK, size + 1
        readings[size], size = START, size + 1
        for _ in range(k if role == REPEAT else 1):
            for step in range(length):
                code = 0
                for head in range(len(heads)):
                    first, own = words.spans[row, heads[head, 0]]
                    place, symbol = step - k if role == SLIDE else step, blank
                    if role == TURN and own > 0:
                        place = (step + k) % own
                    if 0 <= place < own:
                        place = place if heads[head, 1] == FORWARDS else own - 1 - place
                        symbol = words.symbols[row, first + place]
                    code = code * (blank + 1) + symbol
                for _ in range(k if role == DWELL else 1):
                    readings[size], size = FIRST_SYMBOL + code, size + 1
            readings[size], size = END, size + 1
        tape.sizes[row] = size if has_fields else NONE


@compiled
def bound_of(role: int, k: int) -> int:
    return max(k, 0) if role == BOUND else NONE


@compiled
def top_of(symbol: int, height: int, bound: int, tops: int) -> int:
    return min(symbol + (tops // 2 if height == bound else 0), tops - 1)


@compiled
def moved(height: int, move: int, bound: int) -> int:
    """A pop leaves the empty stack as it is, and a push at the bound empties the stack."""
    if move > 0:
        return 0 if height == bound else height + 1
    return max(height - 1, 0) if move == POP else height


@compiled
def execute(
    table: Ints,
    classes: Ints,
    role: int,
    k: int,
    readings: Ints,
    memory: Memory,
    answer: Ints,
    length: int,
) -> int:
    """Run one pass on one word. It adds to `answer`, and gives the new length or `NONE`."""
    stack, operands, registers = memory.stack, memory.operands, (table.shape[3] - ASSIGN) // 3
    bound, modulus = bound_of(role, k), max(k, 1) if role == MODULUS else memory.modulus
    state = height = 0
    for each in range(REGISTERS, SAVED):
        operands[each] = 0
    for reading in readings:
        top = top_of(stack[height, 0], height, bound, table.shape[1])
        own = table[state, top, classes[reading]]
        state, move = own[NEXT], own[MOVE]
        if state == UNDEFINED:
            return NONE
        before, height = height, moved(height, move, bound)
        if move > 0 and height:
            stack[height, 0] = move
        if registers:
            operands[DIGIT] = memory.digits[reading]
            if not _assign(own, registers, operands, stack, before, modulus):
                return NONE
        for label in own[WRITE], own[WRITE_SECOND]:
            if label != NOTHING:
                value = np.int64(height if label == HEIGHT else label)
                if label == REGISTER:
                    value = operands[REGISTERS] % modulus if modulus else operands[REGISTERS]
                if value < 0:
                    return NONE
                answer[length], length = value, length + 1
        if state == STOP:
            break
    return length


@compiled
def _assign(own: Ints, count: int, operands: Ints, stack: Ints, height: int, modulus: int) -> bool:
    """Set all the registers at once. The row above the top serves a push, and holds old values."""
    above = stack[height + 1]
    for each in range(count):
        operands[SAVED + each] = stack[height, 1 + each]
        above[1 + each] = operands[REGISTERS + each]
    for each in range(count):
        x, y, z = own[ASSIGN + 3 * each], own[ASSIGN + 3 * each + 1], own[ASSIGN + 3 * each + 2]
        value = operands[x]
        if y != ZERO:
            value += operands[y] * operands[z]
            if modulus:
                value %= modulus
            elif abs(value) >= TOO_LARGE:
                return False
        operands[OPERANDS + each] = value
    for each in range(count):
        operands[REGISTERS + each] = operands[OPERANDS + each]
    return True


@entry
def _run_pass(
    table: Ints, classes: Ints, role: int, tape: Tape, memory: Memory, answers: Ints, lengths: Ints
) -> None:
    for row in range(len(lengths)):
        if lengths[row] == NONE or tape.sizes[row] == NONE:
            lengths[row] = NONE
            continue
        k, readings = tape.integers[row], tape.readings[row, : tape.sizes[row]]
        lengths[row] = execute(
            table, classes, role, k, readings, memory, answers[row], lengths[row]
        )


@entry
def _lay_out(answers: Ints, lengths: Ints, backwards: bool, pad: int, keeps_one: bool) -> None:
    for row in range(len(lengths)):
        answer, length = answers[row], lengths[row]
        while pad != NO_PAD and length > 0 and answer[length - 1] == pad:
            length -= 1
        if keeps_one and length == 0:
            answer[0], length = pad, 1
        for place in range(length // 2 if backwards else 0):
            answer[place], answer[length - 1 - place] = answer[length - 1 - place], answer[place]
        for place in range(max(length, 0), len(answer)):
            answer[place] = PAD
        lengths[row] = length
