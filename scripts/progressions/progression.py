"""A progression, given by the step function of each level."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any

from peanobench.automata.algorithms import minimise
from peanobench.automata.automaton import Automaton, explore
from peanobench.data import Space


@dataclass(frozen=True)
class Progression:
    """`step(state, symbol, level)` is None where there is no transition.

    `output(state, level)` says whether a state accepts, or with `counts` gives its numeral.
    """

    symbols: str
    start: Hashable
    step: Callable[[Any, str, int], Any]
    output: Callable[[Any, int], int]
    counts: bool = False

    @property
    def space(self) -> Space:
        if self.counts:
            return Space("positions", tuple(self.symbols), None)
        return Space("word", tuple(self.symbols), ("0", "1"))

    def at(self, level: int) -> Automaton:
        return minimise(
            explore(
                self.start,
                lambda state, symbol: self.step(state, self.symbols[symbol], level),
                lambda state: self.output(state, level),
                len(self.symbols),
                per_position=self.counts,
            )
        )
