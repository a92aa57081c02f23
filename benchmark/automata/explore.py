"""Following a machine that is given by a function, not a table."""

from collections.abc import Callable, Hashable, Iterable
from typing import TypeVar

import numpy as np

from peanobench.automata.table import NOWHERE, Automaton

S = TypeVar("S", bound=Hashable)


def reachable(start: S, targets: Callable[[S], Iterable[S]]) -> list[S]:
    """Breadth first, from `start` itself."""
    states, seen = [start], {start}
    for state in states:
        for target in targets(state):
            if target not in seen:
                seen.add(target)
                states.append(target)
    return states


def explore(
    start: S,
    step: Callable[[S, int], S | None],
    output: Callable[[S], int],
    symbols: int,
    per_position: bool = False,
) -> Automaton:
    """The states that `step` reaches, breadth first. It returns None for no transition."""
    states, numbers, cells = [start], {start: 0}, []
    for state in states:
        for symbol in range(symbols):
            if (target := step(state, symbol)) is None:
                cells.append(NOWHERE)
                continue
            if target not in numbers:
                numbers[target] = len(states)
                states.append(target)
            cells.append(numbers[target])
    outputs = np.array([output(state) for state in states], dtype=np.int64)
    return Automaton(np.reshape(cells, (len(states), symbols)), outputs, per_position)
