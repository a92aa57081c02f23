"""Learning an edit rule from the steps between automata."""

from collections.abc import Sequence
from itertools import pairwise, product

from peanobench.automata.compare import equivalent
from peanobench.automata.table import NOWHERE, Automaton
from peanobench.core.data import Levels, Space
from peanobench.core.protocols import Outcome, OutOfReach, State
from peanobench.successors.alignment import NoStep, align
from peanobench.successors.edit_rule import actions
from peanobench.successors.edit_rule.actions import Action, Verb
from peanobench.successors.edit_rule.draft import Draft, Overgrown
from peanobench.successors.edit_rule.features import Features
from peanobench.successors.edit_rule.rule import EditRule
from peanobench.successors.edit_rule.tree import Example, fit_tree, load_tree
from peanobench.successors.edit_rule.wording import describe


class EditRuleInducer:
    def fit(
        self, space: Space, models: Sequence[Automaton], data: Levels, seed: int
    ) -> Outcome[EditRule | None]:
        # The step need only become constant, so the first may go if nothing fits with it.
        for first_level in (1, 2) if len(models) > 2 else (1,):
            try:
                rule = _learn(models[first_level - 1 :])
            except (NoStep, Overgrown, OutOfReach) as error:
                reason = f"no edit rule explains the steps: {error}"
                continue
            report = {"rule": describe(rule.tree, space), "first_level": first_level}
            return Outcome(rule, report=report)
        return Outcome(None, "successor", reason)

    def load(self, space: Space, state: State) -> EditRule:
        return EditRule(load_tree(state["tree"]))


def _learn(models: Sequence[Automaton]) -> EditRule:
    tree = fit_tree([example for step in pairwise(models) for example in _examples(*step)])
    if tree is None:
        raise NoStep("slots that look alike change in different ways")
    rule = EditRule(tree)
    if not equivalent(rule(models[0], len(models) - 1), models[-1]):
        raise NoStep("the rule does not rebuild the last level from the first")
    return rule


def _examples(old: Automaton, new: Automaton) -> list[Example]:
    """Rebuild `new` from `old`, noting at each slot every action that would be right."""
    goal, draft, examples = align(old, new), Draft(old), []

    def teach(state: int, symbol: int, features: Features) -> Action:
        right = _right_actions(draft, goal, state, symbol)
        if not right:
            raise NoStep("a transition leads further than an address can name")
        examples.append(Example(features, frozenset(right)))
        return min(right, key=actions.complexity)

    draft.step(teach)
    return examples


def _right_actions(draft: Draft, goal: Automaton, state: int, symbol: int) -> list[Action]:
    target = int(goal.transitions[state, symbol])
    if target == len(draft.rows):
        return [Action(Verb.NEW, output=int(goal.outputs[target]))]
    right = [actions.KEEP] if draft.rows[state][symbol] == target else []
    if target == NOWHERE:
        return [*right, actions.CUT]
    return right + [
        Action(Verb.GO, origin, word)
        for origin in range(actions.FROM_START + 1)
        for length in range(actions.MAX_ADDRESS_LENGTH + 1)
        for word in product(range(goal.transitions.shape[1]), repeat=length)
        if draft.resolve(state, origin, word) == target
    ]
