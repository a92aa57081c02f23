"""A beam search for the cheapest list of cases that is right on every example.

This is the learning of a decision list: pick a case that is right on all the examples that it
applies to, remove them, and repeat. The costs below are the learner's whole prior.

A set of examples is a Python integer with one bit for each, so `a & b` is an intersection.
"""

import math
from collections.abc import Iterable, Iterator
from heapq import nsmallest
from typing import Generic, NamedTuple, TypeVar

from .program import Action, Case, Cases, Condition, Fact, Kind, Verb
from .step import Origin

# Near states cost less than far ones. Asking about the start is expensive (TO_START), because at
# low levels every state is near it.
ORIGIN_COSTS = {
    Origin.SELF: 0,
    Origin.ANCHOR: 1,
    Origin.PARENT: 1,
    Origin.GRANDPARENT: 3,
    Origin.GREAT_GRANDPARENT: 5,
    Origin.START: 2,
    Origin.TWIN: 3,
    Origin.SHADOW: 3,
    Origin.LINK: 8,
}
KIND_COSTS = {
    Kind.PATH: 4,
    Kind.SKIPPED: 6,
    Kind.ENTRY: 7,
    Kind.SOMEWHERE: 3,
    Kind.BACK: 4,
    Kind.TO_PARENT: 6,
    Kind.TO_CHILD: 6,
    Kind.NEARER: 5,
    Kind.TO_START: 8,
    Kind.TO_TRAP: 4,
    Kind.OUTPUT: 6,
    Kind.SAME_OUTPUT: 7,
}
VERB_COSTS = {
    Verb.KEEP: 0,
    Verb.CUT: 2,
    Verb.NEW: 2,
    Verb.SET: 2,
    Verb.GO: 2,
    Verb.COPY: 3,
    Verb.GO_ON: 5,
}
# For each symbol in the word of a fact or an action.
SYMBOL_COST = 2
# About the least that a further case can cost.
CASE_COST = 8
# KEEP is free only in the last case, so that a rule prefers to say where it acts.
IDLE_CASE_COST = 3

# The width of both beams: over lists of cases, and over the conditions of one case.
BEAM = 6
MAX_CASES = 12
MAX_CONDITIONS = 4
# To extend a list, try this many actions, each with this many of its widest sets of conditions.
ACTIONS_TRIED = 6
CASES_TRIED = 3

T = TypeVar("T")


def fact_cost(fact: Fact, symbol: int) -> int:
    """The cost of a condition. It is 1 less if its word starts with the slot's own `symbol`."""
    own = fact.word[:1] == (symbol,)
    return KIND_COSTS[fact.kind] + ORIGIN_COSTS[fact.origin] + SYMBOL_COST * len(fact.word) - own


def action_cost(action: Action) -> int:
    """The cost of an action. A COPY also pays for the number that it adds, up to 3."""
    shifted = action.verb is Verb.COPY and min(abs(action.value), 3)
    word = SYMBOL_COST * len(action.word)
    return VERB_COSTS[action.verb] + ORIGIN_COSTS[action.origin] + word + shifted


class Option(NamedTuple, Generic[T]):
    """A `choice` in the search, with its cost and a set of examples.

    For a condition, these are the examples that meet it. For an action, those where it is right.
    """

    cost: int
    examples: int
    choice: T


def cheapest_cases(
    examples: int, conditions: Iterable[Option[Condition]], actions: Iterable[Option[Action]]
) -> Option[Cases] | None:
    """Search for the cheapest list of cases that picks a right action for all of `examples`.

    Returns None if it finds none. The last case of a list has no conditions.
    """
    actions = _distinct(actions, examples)
    if _remaining_cost(examples, actions) == math.inf:
        return None
    needed = all(action.examples != examples for action in actions)
    conditions = _distinct(conditions, examples) if needed else []
    # In the beam, `examples` holds those that no case has covered yet.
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
            key=lambda each: each.cost + _remaining_cost(each.examples, actions),
        )
    return min(found, key=lambda each: each.cost, default=None)


def _distinct(options: Iterable[Option[T]], within: int) -> list[Option[T]]:
    """Restrict the options to `within`, and keep the cheapest for each non-empty set, in order."""
    found: dict[int, Option[T]] = {}
    for cost, examples, choice in sorted(options, key=lambda option: option.cost):
        if (examples := examples & within) and examples not in found:
            found[examples] = Option(cost, examples, choice)
    return list(found.values())


def _next_cases(
    left: int, conditions: list[Option[Condition]], actions: list[Option[Action]]
) -> Iterator[Option[Case]]:
    """Candidates for the next case. Each is right on all the examples of `left` that it covers."""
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
    """Search for sets of conditions that many of `wanted` meet, and no other example of `left`."""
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
        beam = nsmallest(BEAM, mixed, key=lambda each: -_conjunction_score(each, wanted, unwanted))
    pure = _distinct(pure, left)
    largest = nsmallest(CASES_TRIED, pure, key=lambda each: -each.examples.bit_count())
    return largest + nsmallest(1, pure, key=lambda each: each.cost / each.examples.bit_count())


def _conjunction_score(partial: Option[T], wanted: int, unwanted: int) -> float:
    """Higher if a conjunction is cheap, keeps much of `wanted` and excludes much of `unwanted`."""
    kept = (partial.examples & wanted).bit_count() / wanted.bit_count()
    excluded = 1 - (partial.examples & unwanted).bit_count() / unwanted.bit_count()
    return kept * kept * excluded / math.sqrt(partial.cost)


def _remaining_cost(left: int, actions: list[Option[Action]]) -> float:
    """Estimate the cost of the cases that `left` still needs, or infinity if none can cover it.

    The examples are covered greedily by actions. The estimate rises with the number of actions
    used, and with the entropy of the split.
    """
    total, entropy = left.bit_count(), 0.0
    for groups in range(1, MAX_CASES + 1):
        taken = max((each.examples & left for each in actions), key=int.bit_count, default=0)
        if not taken:
            break
        entropy += taken.bit_count() * math.log2(total / taken.bit_count())
        if not (left := left & ~taken):
            return CASE_COST * groups + CASE_COST / 2 * math.log2(1 + entropy)
    return math.inf
