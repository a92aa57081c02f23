"""What a rule can do to a slot, which is a state's transition on one symbol."""

from enum import IntEnum
from typing import NamedTuple

from peanobench.core.data import Word

MAX_ANCESTOR = 3
MAX_ADDRESS_LENGTH = 3
FROM_START = MAX_ANCESTOR + 1


class Verb(IntEnum):
    KEEP = 0
    CUT = 1
    GO = 2
    NEW = 3


class Action(NamedTuple):
    """GO follows `word` from `origin`: that many parents back, or the start. NEW has `output`."""

    verb: int
    origin: int = 0
    word: Word = ()
    output: int = 0


KEEP = Action(Verb.KEEP)
CUT = Action(Verb.CUT)


def complexity(action: Action) -> tuple[int, int, Action]:
    """Orders actions, the simplest first."""
    return action.verb, len(action.word), action
