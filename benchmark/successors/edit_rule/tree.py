"""A decision tree for examples that each accept a set of actions."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from peanobench.core.protocols import State
from peanobench.successors.edit_rule.actions import Action, complexity
from peanobench.successors.edit_rule.features import Features, Value


class Example(NamedTuple):
    features: Features
    actions: frozenset[Action]


class Test(NamedTuple):
    feature: int
    value: Value
    yes: "Tree"
    no: "Tree"


Tree = Test | Action


def decide(tree: Tree, features: Features) -> Action:
    while isinstance(tree, Test):
        tree = tree.yes if features[tree.feature] == tree.value else tree.no
    return tree


def fit_tree(examples: Sequence[Example]) -> Tree | None:
    """A tree that is right on every example, or None if two that look alike share no action."""
    shared: dict[Features, frozenset[Action]] = {}
    for features, actions in examples:
        shared[features] = shared.get(features, actions) & actions
    if not all(shared.values()):
        return None
    return _grow([Example(*item) for item in shared.items()])


def tree_state(tree: Tree) -> State:
    if isinstance(tree, Action):
        return tree._asdict()
    return tree._asdict() | {"yes": tree_state(tree.yes), "no": tree_state(tree.no)}


def load_tree(state: State) -> Tree:
    fields: State = {key: tuple(v) if isinstance(v, list) else v for key, v in state.items()}
    if "verb" in fields:
        return Action(**fields)
    return Test(fields["feature"], fields["value"], load_tree(state["yes"]), load_tree(state["no"]))


def _grow(examples: list[Example]) -> Tree:
    if common := frozenset.intersection(*(example.actions for example in examples)):
        return min(common, key=complexity)
    splits = []
    for feature in range(len(examples[0].features)):
        for value in sorted({example.features[feature] for example in examples}):
            yes = [example for example in examples if example.features[feature] == value]
            no = [example for example in examples if example.features[feature] != value]
            if no:
                splits.append((round(_disorder(yes) + _disorder(no), 9), feature, value, yes, no))
    # Ties go to the earlier feature, which is the nearer one.
    _, feature, value, yes, no = min(splits, key=lambda split: split[0])
    return Test(feature, value, _grow(yes), _grow(no))


def _disorder(examples: list[Example]) -> float:
    """The entropy, times their number, of examples grouped under as few actions as greed finds."""
    left, disorder = examples, 0.0
    while left:
        votes = Counter(action for example in left for action in example.actions)
        most = max(votes.values())
        winner = min((action for action in votes if votes[action] == most), key=complexity)
        disorder -= most * math.log(most / len(examples))
        left = [example for example in left if winner not in example.actions]
    return disorder
