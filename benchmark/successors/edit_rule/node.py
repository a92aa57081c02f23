"""A state of a growing machine: where it came from, and what it was at each step."""

from bisect import bisect_right
from dataclasses import dataclass, field
from enum import StrEnum
from operator import itemgetter
from typing import NamedTuple, Self

from peanobench.automata.table import NOWHERE, Automaton, breadth_first
from peanobench.data import Word


class Origin(StrEnum):
    """The states that a rule can name from the one in hand. The last four are old states.

    A new state hangs from its anchor by a path. Its twin is where that path used to lead. Its
    shadow is the same, but with symbols that led nowhere skipped. A state's link is where the
    word that first reached it led, without its first symbol.
    """

    SELF = "self"
    PARENT = "parent"
    GRANDPARENT = "grandparent"
    GREAT_GRANDPARENT = "great_grandparent"
    START = "start"
    ANCHOR = "anchor"
    TWIN = "twin"
    SHADOW = "shadow"
    LINK = "link"


class Version(NamedTuple):
    """A state's transitions and output, from step `since` on."""

    since: int
    row: tuple["Node | None", ...]
    output: int


@dataclass(eq=False, slots=True, repr=False)
class Node:
    """Made at step `born`, by `parent` reading `entry`, `depth` symbols from the start.

    It was last `edited` at one step, and its versions are known up to the step `decided`.
    """

    parent: Self | None
    entry: int
    depth: int
    born: int = 0
    decided: int = 0
    edited: int = 0
    versions: list[Version] = field(default_factory=list)
    anchor: Self | None = None
    twin: Self | None = None
    shadow: Self | None = None
    link: Self | None = None
    path: Word = ()
    skipped: Word = ()

    def version(self, time: int) -> Version:
        """Later steps are asked for most, but a state that keeps changing needs a search."""
        if self.versions[-1].since <= time:
            return self.versions[-1]
        return self.versions[bisect_right(self.versions, time, key=itemgetter(0)) - 1]


def nodes_of(automaton: Automaton) -> dict[int, Node]:
    """A node for each reachable state, nearest first. Parents lie on shortest paths."""
    nodes: dict[int, Node] = {}
    entries = breadth_first(automaton)
    for state, (parent, symbol) in entries.items():
        nodes[state] = Node(nodes.get(parent), symbol, nodes[parent].depth + 1 if state else 0)
    rows, outputs = automaton.transitions.tolist(), automaton.outputs.tolist()
    for state, node in nodes.items():
        row = tuple(None if target == NOWHERE else nodes[target] for target in rows[state])
        node.versions.append(Version(0, row, outputs[state]))
    for node in nodes.values():
        if node.parent is nodes[0]:
            node.link = node.parent
        elif node.parent and node.parent.link:
            node.link = node.parent.link.version(0).row[node.entry]
    return nodes
