"""Trying the edit rule on one progression."""

from contextlib import suppress
from typing import NamedTuple

from peanobench.automata.algorithms import equivalent
from peanobench.automata.automaton import TooLarge
from peanobench.limits import MAX_STATES
from peanobench.successors.edit_rule.successor import EditRuleSuccessor
from progressions.progression import Progression


class Trial(NamedTuple):
    verdict: str
    right: bool
    level: int


def trial(progression: Progression, levels: int, most_states: int = MAX_STATES) -> Trial:
    """Compares at three times `levels`, or the highest level expected within `most_states`."""
    models = [progression.at(level) for level in range(1, levels + 1)]
    successor = EditRuleSuccessor()
    outcome = successor.fit(progression.space, models, {}, seed=0)
    level, truth, size = levels, models[-1], len(models[-2])
    while level < 3 * levels and len(truth) ** 2 / size <= most_states:
        level, size = level + 1, len(truth)
        truth = progression.at(level)
    right = False
    if outcome.value is not None:
        with suppress(TooLarge):
            grown = successor.rule(outcome.value).unfold(models[-1]).table(level - levels)
            right = equivalent(grown, truth)
    return Trial(outcome.report["verdict"], right, level)
