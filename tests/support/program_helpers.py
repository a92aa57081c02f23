"""Programs that are written by hand or drawn at random, and their answers as text."""

import numpy as np

from peanobench import Space, pad_words
from peanobench.programs import Program
from peanobench.programs import language as lang
from peanobench.programs.interpreter import Words, run

LETTERS = Space("seq2seq", tuple("abc"), tuple("abc"))
FORWARDS, BACKWARDS = ((lang.WHOLE, lang.FORWARDS),), ((lang.WHOLE, lang.BACKWARDS),)


def pass_of(space, wiring, entries, tops=1, registers=0):
    """One state. `entries` has a move, a label and any assignments for each reading that acts."""
    readings = lang.readings_of(space, wiring)
    idle = [0, lang.KEEP, lang.NOTHING, lang.NOTHING]
    idle += [x for own in range(registers) for x in (lang.REGISTERS + own, lang.ZERO, lang.ZERO)]
    table = np.tile(np.array(idle, dtype=np.int32), (1, tops, readings, 1))
    for reading, (move, label, *assigned) in entries.items():
        code = reading if isinstance(reading, int) else space.symbols.index(reading) + 3
        table[0, :, code, 1 : 4 + len(assigned)] = move, label, lang.NOTHING, *assigned
    if wiring.role != lang.SLIDE:
        # Nothing else reads a blank.
        table[0, :, -1, lang.NEXT] = lang.UNDEFINED
    return lang.Pass(wiring, np.arange(readings, dtype=np.int32), table)


def program_of(space, *passes):
    return Program(space, (), lang.Layout(), passes)


def copying(*wiring):
    entries = {letter: (lang.KEEP, label) for label, letter in enumerate("abc")}
    return pass_of(LETTERS, lang.Wiring(*wiring), entries)


def answers_of(program, words, level=1):
    """Lists of labels, and None where there is no answer."""
    symbols = pad_words([list(map(program.space.symbols.index, word)) for word in words])
    found = run(program, Words.cut(symbols, np.full(len(words), level), program.separators))
    return [None if n < 0 else row[:n].tolist() for row, n in zip(*found, strict=True)]


def random_program(rng):
    space = Space("seq2seq", tuple("01+"), tuple("0123456") if rng.random() < 0.7 else None)
    passes = []
    for _ in range(rng.integers(1, 3)):
        heads = [FORWARDS, BACKWARDS, (), ((1, 1), (2, -1))][rng.choice(4, p=[0.4, 0.3, 0.1, 0.2])]
        wiring = lang.Wiring(heads, *rng.integers([0, -1, -2], [lang.MODULUS + 1, 3, 3]).tolist())
        states, symbols, registers = rng.integers([1, 0, 0], [4, 3, 4]).tolist()
        shape = states, 1 + symbols * (1 + (wiring.role == lang.BOUND)), 6
        nexts = np.where(rng.random(shape) < 0.03, rng.integers(lang.STOP, 0, shape), 0)
        columns = [np.where(nexts, nexts, rng.integers(states, size=shape))]
        columns += [rng.integers(lang.POP, symbols + 1, shape)]
        columns += [rng.integers(lang.REGISTER if registers else lang.HEIGHT, 3, shape)]
        columns += [rng.integers(lang.NOTHING, 1, shape)]
        operands = [*range(lang.REGISTERS + registers), *range(lang.SAVED, lang.SAVED + registers)]
        columns += [rng.choice(operands, shape) for _ in range(3 * registers)]
        classes = rng.integers(6, size=lang.readings_of(space, wiring), dtype=np.int32)
        passes.append(lang.Pass(wiring, classes, np.stack(columns, axis=-1).astype(np.int32)))
    pad = int(rng.integers(-1, 2))
    layout = lang.Layout(rng.random() < 0.5, pad, pad >= 0 and rng.random() < 0.5)
    return Program(space, (2,), layout, tuple(passes))
