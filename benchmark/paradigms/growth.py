"""Growing an automaton to a given level, or as far as an input needs."""

import numpy as np

from peanobench.automata.compare import extends
from peanobench.automata.table import NOWHERE, Automaton, answers, trace
from peanobench.core.data import NO_ANSWER, Ints
from peanobench.core.errors import BadInput
from peanobench.core.limits import MAX_LEVEL
from peanobench.core.protocols import OutOfReach, Successor


class Growth:
    """The automata of levels 1..k and their successor. As a hypothesis it needs no level."""

    def __init__(self, automata: list[Automaton], successor: Successor[Automaton]) -> None:
        self.automata, self.successor = automata, successor
        self._steps: dict[int, tuple[Automaton, Automaton]] = {}
        self._limit: OutOfReach | None = None

    def at(self, level: int) -> Automaton:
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

    @property
    def _last_level(self) -> int:
        return MAX_LEVEL if self._limit is None else len(self.automata) + self._limit.times

    def __call__(self, inputs: Ints) -> Ints:
        """Double the level until a further step cannot change an input's answer.

        That is when its run stays in the table, or leaves it at the same symbol on two levels in
        a row. An input that is still on the growing edge at the last level gets no answer.
        """
        outputs = np.full_like(self.automata[-1](inputs), NO_ANSWER)
        pending = np.arange(len(inputs))
        level = len(self.automata)
        while len(pending):
            lower, upper = self._step_to(level)
            before, after = trace(lower, inputs[pending]), trace(upper, inputs[pending])
            settled = (after[:, -1] != NOWHERE) | (_survival(before) == _survival(after))
            outputs[pending[settled]] = answers(upper, after[settled])
            pending = pending[~settled]
            if level >= self._last_level:
                break
            level *= 2
        return outputs

    def _step_to(self, level: int) -> tuple[Automaton, Automaton]:
        """The automata below and at `level`, or at the last level there is."""
        level = min(level, self._last_level)
        if level not in self._steps:
            try:
                upper = self.at(level)
            except OutOfReach:
                return self._step_to(level)
            lower = self.at(level - 1)
            if not extends(upper, lower):
                raise BadInput(
                    f"levels {level - 1} and {level} of this model disagree on some inputs; "
                    "choose one with --level"
                )
            self._steps[level] = lower, upper
        return self._steps[level]


def _survival(states: Ints) -> Ints:
    steps: Ints = (states != NOWHERE).sum(axis=1)
    return steps
