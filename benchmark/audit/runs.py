"""Running a transducer: forwards at random, and backwards from what it should write."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from peanobench.automata.explore import reachable
from peanobench.automata.table import NOWHERE, Automaton
from peanobench.data import REJECT
from peanobench.task import Rule, Transducer

# A run that takes this many times its input's length is going round in circles.
PATIENCE = 20

Place = tuple[int, int, int]
"""The states of the transducer and of the input's automaton, and how much has been written."""


def rewritten(
    transducer: Transducer, word: Sequence[int], rng: np.random.Generator
) -> list[int] | None:
    """None if the run gets stuck."""
    rules, written = _by_state(transducer), list[int]()
    state = read = 0
    for _ in range(PATIENCE * (len(word) + 1)):
        ahead = word[read] if read < len(word) else None
        choices = [rule for rule in rules[state] if rule[1] in (None, ahead)]
        may_stop = ahead is None and state in transducer.finals
        if not (choices or may_stop):
            return None
        weights = np.cumsum([*(rule[-1] for rule in choices), may_stop])
        if (chosen := int(weights.searchsorted(rng.random() * weights[-1]))) == len(choices):
            return written
        _, symbol, output, state, _ = choices[chosen]
        read += symbol is not None
        written += output
    return None


def can_write(transducer: Transducer, source: Automaton, word: Sequence[int]) -> bool:
    """Whether it can make `word` out of any word that `source` holds."""
    rules, moves = _by_state(transducer), source.transitions.tolist()

    def onward(place: Place) -> Iterator[Place]:
        state, at, done = place
        for _, symbol, output, after, _ in rules[state]:
            moved = at if symbol is None else moves[at][symbol]
            if moved != NOWHERE and list(output) == list(word[done : done + len(output)]):
                yield after, moved, done + len(output)

    return any(
        state in transducer.finals and done == len(word) and _ends(source, at)
        for state, at, done in reachable((0, 0, 0), onward)
    )


def holds(automaton: Automaton, word: Sequence[int]) -> bool:
    """Whether it accepts `word`, or has an answer at every position of it."""
    state = 0
    for symbol in word:
        if (state := automaton.transitions[state, symbol]) == NOWHERE:
            return False
    return _ends(automaton, state)


def _ends(automaton: Automaton, state: int) -> bool:
    return automaton.per_position or bool(automaton.outputs[state] != REJECT)


def _by_state(transducer: Transducer) -> dict[int, list[Rule]]:
    rules = defaultdict(list)
    for rule in transducer.rules:
        rules[rule[0]].append(rule)
    return rules
