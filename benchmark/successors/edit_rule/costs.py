"""What each part of a rule costs. The cheapest rule that fits wins, so this is all of its prior.

Near is cheaper than far. The start is dear to ask about, since at low levels everything is near it.
"""

from peanobench.successors.edit_rule.actions import Action, Verb
from peanobench.successors.edit_rule.facts import Fact, Kind
from peanobench.successors.edit_rule.node import Origin

ORIGINS = {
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
KINDS = {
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
VERBS = {
    Verb.KEEP: 0,
    Verb.CUT: 2,
    Verb.NEW: 2,
    Verb.SET: 2,
    Verb.GO: 2,
    Verb.COPY: 3,
    Verb.GO_ON: 5,
}
SYMBOL = 2


def fact_cost(fact: Fact, symbol: int) -> int:
    """It is cheapest to ask about the `symbol` that is being decided."""
    own = fact.word[:1] == (symbol,)
    return KINDS[fact.kind] + ORIGINS[fact.origin] + SYMBOL * len(fact.word) - own


def action_cost(action: Action) -> int:
    shifted = action.verb is Verb.COPY and min(abs(action.value), 3)
    return VERBS[action.verb] + ORIGINS[action.origin] + SYMBOL * len(action.word) + shifted
