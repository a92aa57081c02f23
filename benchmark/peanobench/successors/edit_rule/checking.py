"""Testing a learned rule: on a level that it was not learned from, and by running it further.

No test can prove a rule right at all levels. These look for the usual signs that it is wrong.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from itertools import pairwise
from typing import NamedTuple

from peanobench.automata import Automaton, equivalent, minimise

from .growth import EditRule, FullGrowth
from .program import KEEP, Case, Cases, Program, expand_symbols, merge_symbols
from .step import Node, Step

# The fewest levels of which the last is held out as a test. With fewer, that would leave one step
# to learn from, which is too little even where the rule from all levels is right.
LEVELS_TO_CHECK = 4
# A rule is run this many steps past the last level, or until it has
# STATES_AHEAD + GROWTH_AHEAD * (the states of all given automata).
STEPS_AHEAD = 8
STATES_AHEAD = 1500
GROWTH_AHEAD = 4


class Learned(NamedTuple):
    """A rule, and the lowest level whose step it was learned from: 1, or 2 if that failed."""

    rule: EditRule
    first_level: int


class Verdict(StrEnum):
    """CHECKED passed every test, and REFUTED failed one. For UNCHECKED the evidence is too weak."""

    CHECKED = "checked"
    UNCHECKED = "unchecked"
    REFUTED = "refuted"


def judge(learned: Learned | None, models: Sequence[Automaton], taught: int) -> tuple[Verdict, str]:
    """Test a rule, and return the verdict with a sentence that gives the reason.

    Args:
        learned: What `learn` returned.
        models: The automata of levels 1, 2, ...
        taught: How many of `models`, from the first, the rule was learned from.
    """
    if learned is None:
        return Verdict.REFUTED, f"no rule was found for the steps from level 1 to {taught}"
    (rule, first), last = learned, len(models)
    name = f"the rule learned from levels {first} to {taught}"
    if not all(reproduces_last(rule, models[start - 1 :]) for start in {first, last - 1}):
        return Verdict.REFUTED, f"{name} gets level {last} wrong"
    if taught == last:
        return Verdict.UNCHECKED, f"it takes {LEVELS_TO_CHECK} levels to leave out a step as a test"
    # A rule can tell low levels apart, and so memorise an odd step and still pass the test.
    if not is_regular(added := states_added(models)):
        return Verdict.REFUTED, f"the steps are irregular: they add {_listed(added)} states"
    if not is_regular(added + (ahead := states_added_next(rule, models))):
        return Verdict.REFUTED, (
            f"the steps add {_listed(added)} states, and {name} would go on with {_listed(ahead)}"
        )
    if level := memorised_level(rule, models, first):
        return Verdict.UNCHECKED, (
            f"{name} gets level {last} right, but has a case for level {level} that never applies "
            "again; more levels might show a pattern that it misses"
        )
    return Verdict.CHECKED, f"{name} gets level {last} exactly right"


def _listed(numbers: list[int]) -> str:
    return ", ".join(map(str, numbers))


def states_added(models: Sequence[Automaton]) -> list[int]:
    """How many more states each automaton has than the one before."""
    return [len(new) - len(old) for old, new in pairwise(models)]


def is_regular(added: list[int]) -> bool:
    """Whether, apart from the first, the numbers are all equal or strictly increasing."""
    return len(set(added[1:])) <= 1 or all(low < high for low, high in pairwise(added[1:]))


def reproduces_last(rule: EditRule, models: Sequence[Automaton]) -> bool:
    """Whether the rule turns the first of `models` into an automaton equivalent to the last."""
    steps = len(models) - 1
    growth = _grow(rule.program, merge_symbols(models[0], rule.groups), steps, models)
    return growth.steps == steps and equivalent(
        expand_symbols(growth.table(steps), rule.groups), models[-1]
    )


def states_added_next(rule: EditRule, models: Sequence[Automaton]) -> list[int]:
    """How many states each of the rule's steps past `models` adds, after minimising."""
    growth = _grow(rule.program, merge_symbols(models[-1], rule.groups), STEPS_AHEAD, models)
    return states_added([minimise(growth.table(times)) for times in range(growth.steps + 1)])


def memorised_level(rule: EditRule, models: Sequence[Automaton], first: int) -> int | None:
    """The highest level that the rule seems to have memorised, if any.

    That is a level above 2 and below the last, such that some case is used to build it and never
    again. `first` is the lowest level that the rule applies to.
    """
    program = _RecordingProgram(rule.program.old, rule.program.new, {})
    steps = len(models) - first + STEPS_AHEAD
    _grow(program, merge_symbols(models[first - 1], rule.groups), steps, models)
    levels = (first + time for time in program.last_used.values())
    return max((level for level in levels if 2 < level < len(models)), default=None)


def _grow(
    program: Program, start: Automaton, steps: int, models: Sequence[Automaton]
) -> FullGrowth:
    """Take up to `steps` steps from `start`, within a budget of states that `models` sets."""
    growth = FullGrowth(program, start)
    growth.advance_up_to(steps, STATES_AHEAD + GROWTH_AHEAD * sum(map(len, models)))
    return growth


@dataclass(frozen=True)
class _RecordingProgram(Program):
    """A program that records the last step at which each case was used, by the case's `id`."""

    last_used: dict[int, int]

    def decide(self, cases: Cases, step: Step, node: Node) -> Case:
        case = super().decide(cases, step, node)
        # Growth skips idle states, so it says nothing that their KEEP case is no longer used.
        if step.is_new(node) or case.action != KEEP:
            self.last_used[id(case)] = step.time
        return case
