"""What a rule can see of a slot. All of it is local, and none of it is a state's name.

A slot of a new state sees the surroundings of its anchor: the old state that it grew from.
"""

from enum import IntEnum
from itertools import product

from peanobench.automata.table import NOWHERE
from peanobench.core.data import Word

Value = int | Word
Features = tuple[Value, ...]

# Places in `Features`: the word from the anchor to this state, the slot's symbol, where each of
# `probes` leads from the anchor, and lastly the final symbol of the anchor's access word.
PATH, SYMBOL, FIRST_PROBE = range(3)


class Leads(IntEnum):
    NOWHERE = 0
    BACK = 1
    TO_START = 2
    ELSEWHERE = 3


def probes(symbols: int) -> list[Word]:
    """Every word of one or two symbols."""
    return [word for length in (1, 2) for word in product(range(symbols), repeat=length)]


def follow(rows: list[list[int]], state: int, word: Word) -> int:
    for symbol in word:
        if state == NOWHERE:
            break
        state = rows[state][symbol]
    return state


def surroundings(rows: list[list[int]], state: int, entry: int, words: list[Word]) -> Features:
    """The features of an old state, from `FIRST_PROBE` on."""
    leads = {NOWHERE: Leads.NOWHERE, 0: Leads.TO_START, state: Leads.BACK}
    return *(leads.get(follow(rows, state, word), Leads.ELSEWHERE) for word in words), entry
