"""A beam search for the cheapest list of cases that is right on every example.

A set of examples is an integer, with a bit for each.
"""

import math
from collections.abc import Iterable, Iterator
from heapq import nsmallest
from typing import Generic, NamedTuple, TypeVar

from peanobench.successors.edit_rule.actions import Action
from peanobench.successors.edit_rule.program import Case, Cases, Condition

BEAM = 6
MAX_CASES = 12
MAX_CONDITIONS = 4
ACTIONS_TRIED = 6
CASES_TRIED = 3
# About the least that a further case can cost.
CASE_COST = 8
# Leaving things alone is free only as the last case: a rule should say where it acts.
IDLE_CASE_COST = 3

T = TypeVar("T")


class Option(NamedTuple, Generic[T]):
    """A condition and the examples that meet it, or an action and those where it is right."""

    cost: int
    examples: int
    choice: T


def cheapest_cases(
    examples: int, conditions: Iterable[Option[Condition]], actions: Iterable[Option[Action]]
) -> Option[Cases] | None:
    """The last case has no condition. In the beam, `examples` are those that no case has taken."""
    actions = _distinct(actions, examples)
    if _ahead(examples, actions) == math.inf:
        return None
    needed = all(action.examples != examples for action in actions)
    conditions = _distinct(conditions, examples) if needed else []
    beam: list[Option[Cases]] = [Option(0, examples, ())]
    found: list[Option[Cases]] = []
    for _ in range(MAX_CASES):
        longer = []
        for cost, left, cases in beam:
            useful = _distinct(actions, left)
            if last := next((each for each in useful if each.examples == left), None):
                found.append(Option(cost + last.cost, examples, (*cases, Case((), last.choice))))
                continue
            bound = min((each.cost for each in found), default=math.inf)
            longer += [
                Option(cost + case.cost, left & ~case.examples, (*cases, case.choice))
                for case in _next_cases(left, conditions, useful)
                if cost + case.cost < bound
            ]
        beam = nsmallest(
            BEAM,
            _distinct(longer, examples),
            key=lambda each: each.cost + _ahead(each.examples, actions),
        )
    return min(found, key=lambda each: each.cost, default=None)


def _distinct(options: Iterable[Option[T]], within: int) -> list[Option[T]]:
    """The cheapest option for each part of `within` that any picks out, cheapest first."""
    found: dict[int, Option[T]] = {}
    for cost, examples, choice in sorted(options, key=lambda option: option.cost):
        if (examples := examples & within) and examples not in found:
            found[examples] = Option(cost, examples, choice)
    return list(found.values())


def _next_cases(
    left: int, conditions: list[Option[Condition]], actions: list[Option[Action]]
) -> Iterator[Option[Case]]:
    widest: list[Option[Action]] = []
    for action in sorted(actions, key=lambda action: -action.examples.bit_count()):
        if all(action.examples & ~other.examples for other in widest):
            widest.append(action)
        if len(widest) == ACTIONS_TRIED:
            break
    conditions = _distinct(conditions, left)
    for wide in widest:
        for cost, taken, conjunction in _conjunctions(wide.examples, left, conditions):
            action = next(each for each in actions if not taken & ~each.examples)
            cost += action.cost or IDLE_CASE_COST
            yield Option(cost, taken, Case(conjunction, action.choice))


def _conjunctions(
    wanted: int, left: int, conditions: list[Option[Condition]]
) -> list[Option[tuple[Condition, ...]]]:
    """Sets of conditions that many of `wanted` meet, and none of the rest."""
    beam: list[Option[tuple[Condition, ...]]] = [Option(0, left, ())]
    pure: list[Option[tuple[Condition, ...]]] = []
    unwanted, bound = left & ~wanted, math.inf
    for _ in range(MAX_CONDITIONS):
        longer = [
            Option(cost + extra, both, (*conjunction, condition))
            for cost, met, conjunction in beam
            for extra, examples, condition in conditions
            if cost + extra < bound and (both := met & examples) & wanted and met & ~both & unwanted
        ]
        pure += [each for each in longer if not each.examples & unwanted]
        bound = min((each.cost for each in pure if each.examples == wanted), default=bound)
        mixed = _distinct((each for each in longer if each.examples & unwanted), left)
        beam = nsmallest(BEAM, mixed, key=lambda each: -_promise(each, wanted, unwanted))
    pure = _distinct(pure, left)
    largest = nsmallest(CASES_TRIED, pure, key=lambda each: -each.examples.bit_count())
    return largest + nsmallest(1, pure, key=lambda each: each.cost / each.examples.bit_count())


def _promise(partial: Option[T], wanted: int, unwanted: int) -> float:
    kept = (partial.examples & wanted).bit_count() / wanted.bit_count()
    shed = 1 - (partial.examples & unwanted).bit_count() / unwanted.bit_count()
    return kept * kept * shed / math.sqrt(partial.cost)


def _ahead(left: int, actions: list[Option[Action]]) -> float:
    """A guess at the cost to come, from the groups into which actions split the examples left."""
    total, entropy = left.bit_count(), 0.0
    for groups in range(1, MAX_CASES + 1):
        taken = max((each.examples & left for each in actions), key=int.bit_count, default=0)
        if not taken:
            break
        entropy += taken.bit_count() * math.log2(total / taken.bit_count())
        if not (left := left & ~taken):
            return CASE_COST * groups + CASE_COST / 2 * math.log2(1 + entropy)
    return math.inf
