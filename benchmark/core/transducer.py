"""The data successor: a probabilistic transducer that rewrites one level's words as the next's."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

Rule = tuple[int, int | None, Sequence[int], int, float]
"""A state, the symbol read or None, the symbols written, the next state, and a weight."""


@dataclass(frozen=True)
class Transducer:
    """It starts in state 0, and picks among the rules that apply in proportion to their weights.

    With its input read and in one of the `finals`, stopping is one more choice, of weight 1. A run
    that cannot go on is discarded.
    """

    rules: Sequence[Rule]
    finals: Collection[int]

    def __post_init__(self) -> None:
        if any(len(rule) != 5 or not rule[-1] > 0 for rule in self.rules):
            raise ValueError("a rule is (state, read, written, next state, a weight above 0)")

    @property
    def symbols(self) -> set[int]:
        used = (each for _, read, written, _, _ in self.rules for each in (read, *written))
        return {each for each in used if each is not None}

    @property
    def size(self) -> int:
        """Its symbols, states and rules, counted together: the difficulty gap."""
        states = {0, *(each for state, _, _, to, _ in self.rules for each in (state, to))}
        return len(self.symbols) + len(states) + len(self.rules)
