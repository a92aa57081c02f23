"""An edit rule in words."""

from collections.abc import Iterator

from peanobench.automata.table import NOWHERE
from peanobench.core.data import Space, Word
from peanobench.successors.edit_rule.actions import FROM_START, Action, Verb
from peanobench.successors.edit_rule.features import FIRST_PROBE, PATH, SYMBOL, Leads, probes
from peanobench.successors.edit_rule.tree import Test, Tree

Condition = tuple[Test, bool]

ORIGINS = {
    0: "this state",
    1: "the state it was reached from",
    2: "the state two before it",
    3: "the state three before it",
    FROM_START: "the start",
}
LEADS = {
    Leads.NOWHERE: ("leads nowhere", "leads somewhere"),
    Leads.BACK: ("leads back to it", "does not lead back to it"),
    Leads.TO_START: ("leads to the start", "does not lead to the start"),
    Leads.ELSEWHERE: ("leads elsewhere", "leads nowhere, back or to the start"),
}


def describe(tree: Tree, space: Space) -> list[str]:
    """A line for each case in which the rule changes something."""
    lines = [
        f"{_when(conditions, space)}: {_what(action, space)}."
        for conditions, action in _leaves(tree, [])
        if action.verb != Verb.KEEP
    ]
    return [*lines, "Everything else stays as it is." if lines else "Nothing changes."]


def _leaves(tree: Tree, conditions: list[Condition]) -> Iterator[tuple[list[Condition], Action]]:
    if isinstance(tree, Action):
        yield conditions, tree
    else:
        yield from _leaves(tree.yes, [*conditions, (tree, True)])
        yield from _leaves(tree.no, [*conditions, (tree, False)])


def _when(conditions: list[Condition], space: Space) -> str:
    symbols = list(range(len(space.symbols)))
    place, details = "any state", []
    for test, holds in conditions:
        if test.feature == SYMBOL:
            symbols = [symbol for symbol in symbols if (symbol == test.value) == holds]
        elif test.feature == PATH and test.value == ():
            place = "an old state" if holds else "a new state"
        else:
            details.append(_detail(test, holds, space))
    if details:
        viewpoint = "" if place == "an old state" else ", seen from the last old state,"
        place += f" where{viewpoint} {' and '.join(details)}"
    return f"At {place}, on {' or '.join(_spell((symbol,), space) for symbol in symbols)}"


def _detail(test: Test, holds: bool, space: Space) -> str:
    verb = "is" if holds else "is not"
    if isinstance(test.value, tuple):
        return f"the path here {verb} {_spell(test.value, space)}"
    words, probe = probes(len(space.symbols)), test.feature - FIRST_PROBE
    if probe < len(words):
        return f"{_spell(words[probe], space)} {LEADS[Leads(test.value)][not holds]}"
    if test.value == NOWHERE:
        return f"it {verb} the start"
    return f"it {verb} entered by {_spell((test.value,), space)}"


def _what(action: Action, space: Space) -> str:
    if action.verb == Verb.NEW:
        return f"go to a new state with output {space.labels[action.output]}"
    if action.verb == Verb.CUT:
        return "remove the transition"
    if action.word:
        return f"go where {_spell(action.word, space)} leads from {ORIGINS[action.origin]}"
    return f"go to {ORIGINS[action.origin]}"


def _spell(word: Word, space: Space) -> str:
    return '"' + " ".join(space.symbols[symbol] for symbol in word) + '"'
