"""Signs that a rule is wrong, found by following it for a few steps."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from peanobench.automata.compare import equivalent
from peanobench.automata.minimise import minimise
from peanobench.automata.table import Automaton
from peanobench.successors.edit_rule.actions import KEEP
from peanobench.successors.edit_rule.alphabet import narrowed, widened
from peanobench.successors.edit_rule.node import Node
from peanobench.successors.edit_rule.program import Case, Cases, Program
from peanobench.successors.edit_rule.rule import EditRule
from peanobench.successors.edit_rule.step import Step
from peanobench.successors.edit_rule.whole import WholeGrowth

# A rule is followed for these steps, or to these states plus so many times those that it was given.
STEPS_AHEAD = 8
STATES_AHEAD = 1500
GROWTH_AHEAD = 4


def states_added(models: Sequence[Automaton]) -> list[int]:
    return [len(new) - len(old) for old, new in pairwise(models)]


def is_regular(added: list[int]) -> bool:
    """After the first, steps all add as many states, or each more than the last."""
    return len(set(added[1:])) <= 1 or all(low < high for low, high in pairwise(added[1:]))


def makes_last(rule: EditRule, models: Sequence[Automaton]) -> bool:
    """Whether the rule turns the first of `models` into the last."""
    steps = len(models) - 1
    growth = _followed(rule.program, narrowed(models[0], rule.groups), steps, models)
    return growth.steps == steps and equivalent(
        widened(growth.table(steps), rule.groups), models[-1]
    )


def states_to_come(rule: EditRule, models: Sequence[Automaton]) -> list[int]:
    """What the rule's next steps would add, once minimised."""
    growth = _followed(rule.program, narrowed(models[-1], rule.groups), STEPS_AHEAD, models)
    return states_added([minimise(growth.table(times)) for times in range(growth.steps + 1)])


def level_learned_by_heart(rule: EditRule, models: Sequence[Automaton], first: int) -> int | None:
    """A level past the second whose step needs a case that no step from the last one on uses."""
    program = _Watched(rule.program.old, rule.program.new, {})
    steps = len(models) - first + STEPS_AHEAD
    _followed(program, narrowed(models[first - 1], rule.groups), steps, models)
    levels = (first + time for time in program.last_used.values())
    return max((level for level in levels if 2 < level < len(models)), default=None)


def _followed(
    program: Program, start: Automaton, steps: int, models: Sequence[Automaton]
) -> WholeGrowth:
    growth = WholeGrowth(program, start)
    growth.go_on(steps, STATES_AHEAD + GROWTH_AHEAD * sum(map(len, models)))
    return growth


@dataclass(frozen=True)
class _Watched(Program):
    last_used: dict[int, int]

    def decide(self, cases: Cases, step: Step, node: Node) -> Case:
        case = super().decide(cases, step, node)
        # An old state that is left alone is not asked about again.
        if step.is_new(node) or case.action != KEEP:
            self.last_used[id(case)] = step.time
        return case
