"""Checks of how the rule, which gives each input its answer, changes from level to level.

None of them can make a task fail. They are the evidence for the advice on a paradigm.
"""

from dataclasses import dataclass
from itertools import count, takewhile
from statistics import fmean

from peanobench.audit.base import Finding, Samples, example_keys, format_levels
from peanobench.automata.algorithms import equivalent
from peanobench.automata.automaton import Automaton
from peanobench.evaluation.overlap import MIN_DISAGREEING_SHARE
from peanobench.successors.edit_rule.checking import LEVELS_TO_CHECK, reproduces_last
from peanobench.successors.edit_rule.successor import EditRuleSuccessor

FIXED_ANSWER = Finding("One fixed answer for each input serves every level")
NO_PERIOD = Finding("The answers do not come round again")
ONE_AUTOMATON = Finding("One reference automaton serves every level")
ONE_EDIT = Finding("One edit leads from each reference automaton to the next")

# Two levels must have this many inputs in common to be said to answer alike.
MIN_SHARED_INPUTS = 10
# The search for an edit gets slow on larger automata.
MAX_EDITED_STATES = 200


@dataclass(frozen=True)
class RuleChanges:
    """The four findings on the rule, and the period that its answers may have."""

    period: int | None
    fixed_answer: Finding
    no_period: Finding
    one_automaton: Finding
    one_edit: Finding

    @property
    def findings(self) -> list[Finding]:
        return [self.fixed_answer, self.no_period, self.one_automaton, self.one_edit]


def check_rule(samples: Samples) -> RuleChanges:
    """Compare the levels by their answers to the same inputs, and by their reference automata."""
    period, no_period = _check_period(samples)
    return RuleChanges(period, _check_fixed_answer(samples), no_period, *_check_automata(samples))


def _check_fixed_answer(samples: Samples) -> Finding:
    fixed, where = samples.fixed_answers, format_levels(samples.training)
    if fixed.fail:
        risks = {level: fixed.wrong[level] / len(each) for level, each in samples.training.items()}
        level = max(risks, key=risks.__getitem__)
        return FIXED_ANSWER.refuted(
            f"the best for {where} errs on {risks[level]:.0%} of level {level}"
        )
    if fixed.shared < MIN_SHARED_INPUTS:
        return FIXED_ANSWER.untested(f"{where} have hardly any input in common")
    return FIXED_ANSWER.not_refuted(
        f"it errs on {sum(fixed.wrong.values()):,} of the {fixed.shared:,} examples whose input "
        f"occurs at more than one of {where}"
    )


def _check_period(samples: Samples) -> tuple[int | None, Finding]:
    if not samples.fixed_answers.fail:
        return None, NO_PERIOD.untested("they were not seen to change")
    levels = list(takewhile(samples.tests.__contains__, count(1)))
    period, where = _period(samples, levels), format_levels(levels)
    if period is None:
        return None, NO_PERIOD.not_refuted(f"on {where}")
    # Until it has gone round twice, one odd level among equal ones would pass for a period.
    if 2 * period > len(levels):
        return period, NO_PERIOD.untested(f"{where} are too few to confirm a period of {period}")
    return period, NO_PERIOD.refuted(f"they have the period {period}, on {where}")


def _period(samples: Samples, levels: list[int]) -> int | None:
    """The least distance at which all levels answer alike, as seen on two pairs or more."""
    answers = [
        {
            key: answer
            for sets in (samples.training, samples.tests)
            if level in sets
            for key, answer in example_keys(sets[level])
        }
        for level in levels
    ]

    def alike(one: dict[bytes, bytes], other: dict[bytes, bytes]) -> bool | None:
        differs = [one[key] != other[key] for key in one.keys() & other.keys()]
        return fmean(differs) < MIN_DISAGREEING_SHARE if len(differs) >= MIN_SHARED_INPUTS else None

    def is_period(distance: int) -> bool:
        first, second, *later = map(alike, answers, answers[distance:])
        return bool(first and second) and False not in later

    # A period of 1 would only mean that the rule changes too slowly to tell neighbours apart.
    found = filter(is_period, range(1, len(levels) - 1))
    return period if (period := next(found, 1)) > 1 else None


def _check_automata(samples: Samples) -> tuple[Finding, Finding]:
    levels = list(takewhile(samples.automata.__contains__, samples.training))
    if len(levels) < 2:
        cause = "it takes reference automata to tell"
        return ONE_AUTOMATON.untested(cause), ONE_EDIT.untested(cause)
    first, automata = samples.automata[1], samples.automata
    if differing := next((k for k, each in automata.items() if not equivalent(first, each)), None):
        one = ONE_AUTOMATON.refuted(f"that of level {differing} differs from that of level 1")
        return one, _check_edit(samples, [automata[level] for level in levels])
    if samples.tests.keys() - automata.keys():
        one = ONE_AUTOMATON.untested(f"only {format_levels(automata)} have one")
    else:
        one = ONE_AUTOMATON.not_refuted(f"it has {len(first):,} states")
    return one, ONE_EDIT.untested("there is nothing to edit")


def _check_edit(samples: Samples, automata: list[Automaton]) -> Finding:
    """Learn an edit rule from the first levels' references, and try it on the rest."""
    taught, last = automata[:LEVELS_TO_CHECK], len(automata)
    if last <= LEVELS_TO_CHECK:
        return ONE_EDIT.untested(f"it takes those of {LEVELS_TO_CHECK + 1} levels to tell")
    if max(map(len, taught)) > MAX_EDITED_STATES:
        return ONE_EDIT.untested(f"they have more than {MAX_EDITED_STATES} states")
    successor, source = EditRuleSuccessor(), f"levels 1 to {LEVELS_TO_CHECK}"
    outcome = successor.fit(samples.space, taught, {}, seed=0)
    if outcome.failed_stage or outcome.value is None:
        return ONE_EDIT.untested(f"the edit rule, which is local, finds none in {source}")
    rule, name = successor.rule(outcome.value), f"the one learned from {source}"
    for level in range(LEVELS_TO_CHECK + 1, last + 1):
        if not reproduces_last(rule, automata[LEVELS_TO_CHECK - 1 : level]):
            return ONE_EDIT.refuted(f"{name} gets level {level} wrong")
    return ONE_EDIT.not_refuted(f"{name} is exactly right up to level {last}")
