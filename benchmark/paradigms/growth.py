"""Growing an automaton to a given level, or as far as an input needs."""

from collections.abc import Iterator

import numpy as np

from peanobench.automata.compare import extends
from peanobench.automata.lazy import Machine, run
from peanobench.automata.table import Automaton
from peanobench.core.data import NO_ANSWER, Ints, word_lengths
from peanobench.core.errors import BadInput
from peanobench.core.limits import MAX_LEVEL
from peanobench.core.protocols import OutOfReach, Successor


class Growth:
    """The automata of levels 1..k and their successor. As a hypothesis it needs no level."""

    def __init__(self, automata: list[Automaton], successor: Successor[Automaton, Machine]) -> None:
        self.automata, self.successor = automata, successor
        self._limit: OutOfReach | None = None

    def at(self, level: int) -> Machine:
        times = level - len(self.automata)
        if times <= 0:
            return self.automata[level - 1]
        # Reaching a limit can take long, so do it only once.
        if self._limit is not None and times > self._limit.times:
            raise self._limit
        try:
            return self.successor(self.automata[-1], times)
        except OutOfReach as limit:
            self._limit = limit
            raise

    def __call__(self, inputs: Ints) -> Ints:
        """Raise the level until that cannot change an input's answer.

        That is when its run stays in the automaton, or leaves it at the same symbol as at the
        level tried before. An input that is still on the growing edge at the last gets no answer.
        """
        outputs = np.full_like(self.automata[-1](inputs), NO_ANSWER)
        pending, read_before = np.arange(len(inputs)), np.full(len(inputs), -1)
        machines = self._rising()
        while len(pending) and (machine := next(machines, None)) is not None:
            answers, read = run(machine, inputs[pending])
            settled = (read == word_lengths(inputs[pending])) | (read == read_before)
            outputs[pending[settled]] = answers[settled]
            pending, read_before = pending[~settled], read[~settled]
        return outputs

    def _rising(self) -> Iterator[Machine]:
        """The automata of `_levels`. Each must keep the answers of the one before."""
        below = len(self.automata) - 1
        lower = self.at(below)
        for level in self._levels():
            upper = self.at(level)
            if isinstance(lower, Automaton) and isinstance(upper, Automaton):
                _check_agreement(below, lower, level, upper)
            yield upper
            below, lower = level, upper

    def _levels(self) -> Iterator[int]:
        """k, 2k, 4k, ..., and then the last two that there are."""
        level, last = len(self.automata), MAX_LEVEL
        yield level
        while level < last:
            try:
                self.at(higher := min(2 * level, last))
            except OutOfReach as limit:
                higher = last = len(self.automata) + limit.times
            yield from range(max(higher - (higher == last), level + 1), higher + 1)
            level = higher


def _check_agreement(below: int, lower: Automaton, level: int, upper: Automaton) -> None:
    if not extends(upper, lower):
        raise BadInput(
            f"levels {below} and {level} of this model disagree on some inputs; "
            "choose one with --level"
        )
