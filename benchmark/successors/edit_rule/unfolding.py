"""Every level above one automaton: as a table where that is small, and otherwise on demand."""

from contextlib import suppress
from dataclasses import dataclass
from itertools import islice, takewhile

from peanobench import limits
from peanobench.automata.lazy import LazyAutomaton, Machine, TooLarge
from peanobench.automata.table import Automaton
from peanobench.data import NO_ANSWER
from peanobench.method import OutOfReach
from peanobench.successors.edit_rule.alphabet import Groups, columns_of, narrowed, widened
from peanobench.successors.edit_rule.forecast import continued
from peanobench.successors.edit_rule.partial import PartialGrowth
from peanobench.successors.edit_rule.program import Program
from peanobench.successors.edit_rule.whole import WholeGrowth

# The first steps are grown whole to see how the machine grows, until it is this many times larger.
SAMPLE_STEPS = 24
SAMPLE_GROWTH = 40
SMALL = 3000
# A state that rests for longer than this between edits may rest for longer at each level.
LONGEST_REST = 2
# What was grown for earlier inputs is dropped once it is this share of what the limits allow.
KEPT_SHARE = 0.25


class Unfolding:
    def __init__(self, program: Program, groups: Groups, model: Automaton) -> None:
        self.model = model
        self._program, self._narrow = program, narrowed(model, groups)
        self._groups, self._columns = groups, columns_of(groups)
        self._whole = WholeGrowth(program, self._narrow)
        self._partial: PartialGrowth | None = None
        self._whole.go_on(SAMPLE_STEPS, min(SMALL + SAMPLE_GROWTH * len(model), limits.MAX_STATES))
        self._rest = self._whole.longest_rest
        self._last_small = _last_within(self._whole.states, SMALL, limits.MAX_LEVEL)

    def at(self, times: int) -> Machine:
        """May raise `OutOfReach`, if the rule keeps going back to states that had been at rest."""
        if times > self._last_small and self._rest <= LONGEST_REST:
            return _Level(self, times, self.model.per_position)
        try:
            return self.table(times)
        except TooLarge as error:
            with suppress(TooLarge):
                self.table(error.times)
            last = self._whole.steps
            raise OutOfReach(str(error), self.table(last), last) from None

    def table(self, times: int) -> Automaton:
        """Raises `TooLarge`, at once if the steps so far show that it would come to that."""
        whole, foreseen_from = self._whole, 0
        while whole.steps < times:
            if whole.states[-1] > 1.5 * foreseen_from:
                foreseen_from = whole.states[-1]
                _foresee_limits(whole, times)
            whole.advance(limits.MAX_STATES)
        return widened(whole.table(times), self._groups)

    def outputs_along(self, word: list[int], times: int) -> list[int]:
        """A word that needs more than the limits allow gets no answer."""
        if self._partial is None or self._partial.share_of_limits() > KEPT_SHARE:
            self._partial = PartialGrowth(self._program, self._narrow, self._rest)
        growth = self._partial
        try:
            versions = [growth.version(growth.start, times)]
            for symbol in word:
                if (node := versions[-1].row[self._columns[symbol]]) is None:
                    break
                versions.append(growth.version(node, times))
        except TooLarge:
            return [NO_ANSWER] * (len(word) + 1)
        return [version.output for version in versions]


@dataclass
class _Level(LazyAutomaton):
    unfolding: Unfolding
    times: int
    per_position: bool

    def outputs_along(self, word: list[int]) -> list[int]:
        return self.unfolding.outputs_along(word, self.times)

    def table(self) -> Automaton:
        return self.unfolding.table(self.times)


def _foresee_limits(whole: WholeGrowth, times: int) -> None:
    budgets = (whole.states, limits.MAX_STATES, "states"), (whole.edits, limits.MAX_EDITS, "edits")
    last, excess = min(
        (_last_within(totals, limit, times), f"{limit:,} {unit}") for totals, limit, unit in budgets
    )
    if last < times:
        raise TooLarge(f"the automaton would pass the limit of {excess}", last)


def _last_within(totals: list[int], limit: int, most: int) -> int:
    """The most steps, up to `most`, after which `totals` will be no more than `limit`."""
    ahead = islice(continued(totals), most + 1)
    return max(sum(1 for _ in takewhile(lambda total: total <= limit, ahead)) - 1, 0)
