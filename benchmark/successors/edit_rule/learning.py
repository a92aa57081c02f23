"""From the steps between automata to a rule that makes them."""

from collections.abc import Iterator, Sequence
from itertools import pairwise, product
from operator import itemgetter
from typing import NamedTuple

from peanobench.automata.table import Automaton
from peanobench.successors.edit_rule.actions import KEEP
from peanobench.successors.edit_rule.alphabet import narrowed, symbol_groups
from peanobench.successors.edit_rule.costs import action_cost, fact_cost
from peanobench.successors.edit_rule.examples import Examples
from peanobench.successors.edit_rule.foresight import is_regular, states_added, states_to_come
from peanobench.successors.edit_rule.matching import TRAVERSALS, match
from peanobench.successors.edit_rule.program import Case, Cases, Program
from peanobench.successors.edit_rule.rule import EditRule
from peanobench.successors.edit_rule.search import Option, cheapest_cases

# Beyond two for each slot. A longer rule is a list of exceptions, and slow to search for.
MAX_EXTRA_CASES = 32


class Learned(NamedTuple):
    rule: EditRule
    first_level: int


def learn(models: Sequence[Automaton], numerals: bool) -> Learned | None:
    """The first candidate that would go on growing as the models do, or else the first of all."""
    added, fallback = states_added(models), None
    for learned in _candidates(models, numerals):
        if not is_regular(added) or is_regular(added + states_to_come(learned.rule, models)):
            return learned
        fallback = fallback or learned
    return fallback


def _candidates(models: Sequence[Automaton], numerals: bool) -> Iterator[Learned]:
    """Cheapest first. The step need only become constant, so lastly the first one is left out."""
    for first in (1, 2) if len(models) > 2 else (1,):
        groups = symbol_groups(models[first - 1 :])
        narrow = [narrowed(model, groups) for model in models[first - 1 :]]
        matchings: list[list[dict[int, int]]] = []
        for traverse in TRAVERSALS:
            if (matches := [match(*step, traverse) for step in pairwise(narrow)]) not in matchings:
                matchings.append(matches)
        found = [each for matches in matchings if (each := _program(narrow, matches, numerals))]
        for _, program in sorted(found, key=itemgetter(0)):
            yield Learned(EditRule(program, groups), first)


def _program(
    models: Sequence[Automaton], matches: list[dict[int, int]], numerals: bool
) -> tuple[int, Program] | None:
    closed = not numerals or set(models[-1].outputs) <= set(models[-2].outputs)
    examples = Examples(models[0].transitions.shape[1], numerals, closed)
    # A state's parent may differ between a machine that was grown and one that was given.
    examples.add_steps(models, matches)
    for index in range(1, len(matches)):
        examples.add_steps(models[index : index + 2], [matches[index]])
    slots, cost, lists = models[0].transitions.shape[1] + 1, 0, []
    for states, slot in product((examples.old, examples.new), range(slots)):
        if (cases := _cases(examples, states, slot)) is None:
            return None
        cost += cases.cost
        lists.append(cases.choice)
        if sum(max(len(each) - 2, 0) for each in lists) > MAX_EXTRA_CASES:
            return None
    return cost, Program(tuple(lists[:slots]), tuple(lists[slots:]))


def _cases(examples: Examples, states: int, slot: int) -> Option[Cases] | None:
    if not states:
        return Option(0, states, (Case((), KEEP),))
    conditions = (
        Option(fact_cost(fact, slot), met if truth else ~met, (fact, truth))
        for fact, met in examples.facts.items()
        if met & states
        for truth in (True, False)
    )
    actions = [
        Option(action_cost(action), right, action)
        for action, right in examples.actions(slot).items()
        if right & states
    ]
    return cheapest_cases(states, conditions, actions)
