"""Whether a learned rule deserves trust."""

from collections.abc import Sequence
from enum import StrEnum

from peanobench.automata.table import Automaton
from peanobench.successors.edit_rule import foresight
from peanobench.successors.edit_rule.learning import Learned

# With fewer, a single step is left to learn from, and even rules that were right fail the test.
LEVELS_TO_CHECK = 4


class Verdict(StrEnum):
    CHECKED = "checked"
    UNCHECKED = "unchecked"
    REFUTED = "refuted"


def judge(learned: Learned | None, models: Sequence[Automaton], taught: int) -> tuple[Verdict, str]:
    """The verdict on what was learned from the first `taught` of `models`, and its grounds."""
    if learned is None:
        return Verdict.REFUTED, f"no rule was found for the steps from level 1 to {taught}"
    (rule, first), last = learned, len(models)
    name = f"the rule learned from levels {first} to {taught}"
    if not all(foresight.makes_last(rule, models[start - 1 :]) for start in {first, last - 1}):
        return Verdict.REFUTED, f"{name} gets level {last} wrong"
    if taught == last:
        return Verdict.UNCHECKED, f"it takes {LEVELS_TO_CHECK} levels to leave out a step as a test"
    # A rule can tell low levels apart, and so learn an odd step by heart and still pass the test.
    if not foresight.is_regular(added := foresight.states_added(models)):
        return Verdict.REFUTED, f"the steps are irregular: they add {_listed(added)} states"
    if not foresight.is_regular(added + (ahead := foresight.states_to_come(rule, models))):
        return Verdict.REFUTED, (
            f"the steps add {_listed(added)} states, and {name} would go on with {_listed(ahead)}"
        )
    if level := foresight.level_learned_by_heart(rule, models, first):
        return Verdict.UNCHECKED, (
            f"{name} gets level {last} right, but has a case for level {level} that never applies "
            "again; more levels might show a pattern that it misses"
        )
    return Verdict.CHECKED, f"{name} gets level {last} exactly right"


def _listed(numbers: list[int]) -> str:
    return ", ".join(map(str, numbers))
