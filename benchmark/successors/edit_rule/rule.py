"""The edit rule as a successor."""

from peanobench.automata.lazy import Machine
from peanobench.automata.table import Automaton
from peanobench.data import State
from peanobench.successors.edit_rule.alphabet import Groups
from peanobench.successors.edit_rule.program import Program
from peanobench.successors.edit_rule.unfolding import Unfolding


class EditRule:
    """`program` has one slot for each of `groups`, which are symbols that act alike."""

    def __init__(self, program: Program, groups: Groups) -> None:
        self.program, self.groups = program, groups
        self._latest: Unfolding | None = None

    def __call__(self, model: Automaton, times: int) -> Machine:
        return self.unfold(model).at(times)

    def unfold(self, model: Automaton) -> Unfolding:
        """Levels are asked for one after another, so what was grown for the last is kept."""
        if self._latest is None or self._latest.model is not model:
            self._latest = Unfolding(self.program, self.groups, model)
        return self._latest

    def state(self) -> State:
        return {"groups": self.groups, "old": self.program.old, "new": self.program.new}
