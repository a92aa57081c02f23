"""What a rule can do to a slot: a state's transition on one symbol, or its output."""

from enum import StrEnum
from typing import NamedTuple

from peanobench.data import NO_ANSWER, Word
from peanobench.successors.edit_rule.node import Node, Origin
from peanobench.successors.edit_rule.step import Step


class Verb(StrEnum):
    KEEP = "keep"
    CUT = "cut"
    NEW = "new"
    GO = "go"
    GO_ON = "go_on"
    SET = "set"
    COPY = "copy"


class Action(NamedTuple):
    """GO follows `word` from `origin`, and GO_ON from where the slot's symbol led from `origin`.

    SET outputs `value`. COPY adds it to the output of the old state that `word` led to.
    """

    verb: Verb
    origin: Origin = Origin.SELF
    word: Word = ()
    value: int = 0


KEEP, CUT, NEW = Action(Verb.KEEP), Action(Verb.CUT), Action(Verb.NEW)


def target_of(action: Action, step: Step, node: Node, symbol: int) -> Node | None:
    if action.verb is Verb.KEEP:
        return step.follow_old(node, (symbol,))
    if action.verb is Verb.NEW:
        return step.child(node, symbol)
    if action.verb is Verb.CUT:
        return None
    target = step.locate(node, action.origin)
    if action.verb is Verb.GO_ON:
        target = step.follow_old(target, (symbol,))
    for each in action.word:
        target = step.move(target, each)
    return target


def output_of(action: Action, step: Step, node: Node) -> int:
    if action.verb is Verb.SET:
        return action.value
    source = step.follow_old(step.locate(node, action.origin), action.word)
    return NO_ANSWER if source is None else max(step.old(source).output + action.value, NO_ANSWER)
