"""What a rule can ask about a state. All of it is local, and none of it is a state's name."""

from enum import StrEnum
from typing import NamedTuple

from peanobench.data import Word
from peanobench.successors.edit_rule.node import Node, Origin
from peanobench.successors.edit_rule.step import Step


class Kind(StrEnum):
    # Of how the state came to be.
    PATH = "path"
    SKIPPED = "skipped"
    ENTRY = "entry"
    # Of where a word led in the old machine.
    SOMEWHERE = "somewhere"
    BACK = "back"
    TO_PARENT = "to_parent"
    TO_CHILD = "to_child"
    NEARER = "nearer"
    TO_START = "to_start"
    TO_TRAP = "to_trap"
    OUTPUT = "output"
    SAME_OUTPUT = "same_output"


class Fact(NamedTuple):
    kind: Kind
    origin: Origin = Origin.SELF
    word: Word = ()
    value: int = 0


def holds(fact: Fact, step: Step, node: Node) -> bool:
    kind, origin, word, value = fact
    if kind is Kind.PATH:
        return node.path == word
    if kind is Kind.SKIPPED:
        return node.skipped == word
    source = step.locate(node, origin)
    if kind is Kind.ENTRY:
        return source is not None and source.entry == value
    target = step.follow_old(source, word)
    if source is None or target is None:
        return False
    match kind:
        case Kind.SOMEWHERE:
            return True
        case Kind.BACK:
            return target is source
        case Kind.TO_PARENT:
            return target is source.parent
        case Kind.TO_CHILD:
            return target.entry == word[-1] and target.parent is step.follow_old(source, word[:-1])
        case Kind.NEARER:
            return target.depth < source.depth
        case Kind.TO_START:
            return target is step.start
        case Kind.TO_TRAP:
            return all(each is target for each in step.old(target).row)
        case Kind.OUTPUT:
            return step.old(target).output == value
        case Kind.SAME_OUTPUT:
            return step.old(target).output == step.old(source).output
