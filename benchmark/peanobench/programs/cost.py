"""The length of a program in bits, which is the learner's prior: the shorter one is preferred."""

from math import log2

import numpy as np

from peanobench.compiling import compiled, entry
from peanobench.data import REJECT, Ints
from peanobench.programs.language import (
    ASSIGN,
    BACKWARDS,
    KEEP,
    MOVE,
    NEXT,
    NO_PAD,
    NOTHING,
    ONE,
    PLAIN,
    REGISTERS,
    STOP,
    UNDEFINED,
    WRITE,
    WRITE_SECOND,
    ZERO,
    Layout,
    Program,
    Wiring,
    is_acceptor,
)

PASS_BITS, ROLE_BITS, OPERAND_BITS = 3, 3, 1.5


def program_bits(program: Program, labels: int) -> float:
    """`labels` is how many there are to choose from."""
    bits, acceptor = layout_bits(program.layout), is_acceptor(program.space)
    for each in program.passes:
        members = np.bincount(each.classes, minlength=each.table.shape[2])
        bits += wiring_bits(each.wiring) + _table_bits(each.table, members, labels, acceptor)
    return bits


def layout_bits(layout: Layout) -> float:
    return 2.0 * layout.backwards + (layout.pad != NO_PAD)


def wiring_bits(wiring: Wiring) -> float:
    integers = [wiring.offset, *[wiring.slope] * bool(wiring.slope)] * (wiring.role != PLAIN)
    own = sum(2 * log2(abs(each) + 1) + 1 for each in integers) + ROLE_BITS * bool(integers)
    return PASS_BITS + sum(1 + (way == BACKWARDS) for _, way in wiring.heads) + own


@compiled
def table_bits(table: Ints, members: Ints, labels: int, acceptor: bool) -> float:
    """Tops with the same entry pay for it once, and to reject a word is free.

    `members` counts the readings of each class. A class that has none is not paid for.
    """
    states, tops, classes, _ = table.shape
    bits, choices = 2.0 * (states + tops), np.log2(states * (tops + 1 if tops > 1 else 1))
    for state in range(states):
        for own in range(classes):
            kinds = 0
            for top in range(tops if members[own] else 0):
                action, is_new = table[state, top, own], True
                for lower in range(top):
                    is_new &= not _same(action, table[state, lower, own])
                if is_new and action[NEXT] != UNDEFINED:
                    kinds += 1
                    if not (acceptor and action[NEXT] == STOP and action[WRITE] == REJECT):
                        bits += 2 + _action_bits(action, labels)
                        bits += 0 if action[NEXT] == STOP else choices
            bits += tops - 1 if kinds > 1 else 0
    return float(bits)


@compiled
def _same(first: Ints, second: Ints) -> bool:
    same = True
    for column in range(ASSIGN):
        same &= first[column] == second[column]
    return same


@compiled
def _action_bits(action: Ints, labels: int) -> float:
    bits = 0.0
    for label in action[WRITE], action[WRITE_SECOND]:
        bits += np.log2(labels) if label >= 0 else 0.5 * (label != NOTHING)
    for each in range((len(action) - ASSIGN) // 3):
        first = ASSIGN + 3 * each
        x, y, z = action[first], action[first + 1], action[first + 2]
        if x != REGISTERS + each or y != ZERO:
            bits += OPERAND_BITS * (1 + (y != ZERO) * ((x != ZERO) + (y != ONE and z != ONE)))
        bits += OPERAND_BITS * (each == 0 and action[MOVE] != KEEP)
    return bits


@entry
def _table_bits(table: Ints, members: Ints, labels: int, acceptor: bool) -> float:
    return table_bits(table, members, labels, acceptor)
