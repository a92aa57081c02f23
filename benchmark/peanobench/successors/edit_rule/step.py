"""The states of a growing automaton, and one step of growth as a rule sees it.

A step turns one level's automaton into the next level's. States that exist before it are old, and
those that it adds are new. All states are edited at once. An edit depends only on the old
automaton and on which states are added, so each can be computed without the others.
"""

from bisect import bisect_right
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import StrEnum
from operator import itemgetter
from typing import NamedTuple, Self

from peanobench.automata import NOWHERE, Automaton, breadth_first
from peanobench.data import Word

# Paths are cut to this length. Whole paths would take memory quadratic in the level.
MAX_PATH = 32


class Origin(StrEnum):
    """The states that a rule can refer to, relative to the state that it is editing.

    - PARENT: the state whose transition first leads to this one. GRANDPARENT and GREAT_GRANDPARENT
      are two and three such transitions back.
    - START: the initial state.
    - ANCHOR: the nearest old ancestor. The word from it to a new state is that state's path.
    - TWIN: where the path led from the anchor in the old automaton.
    - SHADOW: like the twin, but symbols that had no transition are skipped.
    - LINK: where the word from the start to this state led without its first symbol, like a suffix
      link in string matching.

    The last four are old states. An old state is its own anchor, twin and shadow.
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


_GENERATIONS = {Origin.PARENT: 1, Origin.GRANDPARENT: 2, Origin.GREAT_GRANDPARENT: 3}


class Version(NamedTuple):
    """A state's output and its `row` of targets, one for each symbol, from step `since` on."""

    since: int
    row: tuple["Node | None", ...]
    output: int


@dataclass(eq=False, slots=True, repr=False)
class Node:
    """A state of a growing automaton, with its history.

    Attributes:
        parent, entry: The state and the symbol that first lead to it. None and -1 for the start.
        depth: The number of its ancestors.
        born: The step that added it, or 0 if it was in the given automaton.
        decided: The last step up to which `versions` is complete. Only lazy growth updates it.
        edited: The last step that edited it.
        versions: Its transitions and output after each edit, oldest first.
        anchor, twin, shadow, link: See `Origin`.
        path: The word from its anchor to it.
        skipped: The symbols of `path` that were skipped to find its shadow.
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
        """Its transitions and output after step `time`."""
        # The latest version is the one most often asked for.
        if self.versions[-1].since <= time:
            return self.versions[-1]
        return self.versions[bisect_right(self.versions, time, key=itemgetter(0)) - 1]


def nodes_of(automaton: Automaton) -> dict[int, Node]:
    """Make a node for each reachable state, nearest first. Parents lie on shortest paths."""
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


class Step:
    """One step of growth: it finds the states that a rule refers to, and creates the new ones.

    Args:
        time: The number of the step, from 1.
        start: The initial state.
        old: Returns a state's transitions and output before the step.
        adds_state: `adds_state(step, node, symbol)` says whether that transition gets a new state.
        links: Whether to find the links of new states. A rule that uses none can skip the work.

    Attributes:
        made: The new states created so far.
    """

    def __init__(
        self,
        time: int,
        start: Node,
        old: Callable[[Node], Version],
        adds_state: Callable[["Step", Node, int], bool],
        links: bool = True,
    ) -> None:
        self.time, self.start, self.old = time, start, old
        self._adds_state, self._links = adds_state, links
        self.made: list[Node] = []
        self._children: dict[tuple[Node, int], Node] = {}

    def is_new(self, node: Node) -> bool:
        return node.born == self.time

    def locate(self, node: Node, origin: Origin) -> Node | None:
        """The state that `origin` means when `node` is being edited, if there is one."""
        if origin is Origin.SELF:
            return node
        if origin is Origin.START:
            return self.start
        if origin is Origin.LINK:
            return node.link
        if origin in _GENERATIONS:
            found: Node | None = node
            for _ in range(_GENERATIONS[origin]):
                found = found and found.parent
            return found
        return getattr(node, origin) if self.is_new(node) else node

    def follow_old(self, node: Node | None, word: Word) -> Node | None:
        """Where `word` led from `node` before the step. None if nowhere, or if `node` is new."""
        if node is None or self.is_new(node):
            return None
        for symbol in word:
            if (node := self.old(node).row[symbol]) is None:
                break
        return node

    def move(self, node: Node | None, symbol: int) -> Node | None:
        """Follow `symbol`: to a new state if this transition gets one, else to its old target."""
        if node is None:
            return None
        if self._adds_state(self, node, symbol):
            return self.child(node, symbol)
        return self.follow_old(node, (symbol,))

    def child(self, parent: Node, symbol: int) -> Node:
        """The new state that `symbol` leads to from `parent`, created when first asked for."""
        if (parent, symbol) not in self._children:
            self.made.append(self._new_node(parent, symbol))
            self._children[parent, symbol] = self.made[-1]
        return self._children[parent, symbol]

    def _new_node(self, parent: Node, symbol: int) -> Node:
        word = (symbol,)
        path, skipped = (parent.path, parent.skipped) if self.is_new(parent) else ((), ())
        shadow = self.locate(parent, Origin.SHADOW)
        moved = self.follow_old(shadow, word)
        link = self.follow_old(parent.link, word) if self._links else None
        return Node(
            parent,
            symbol,
            parent.depth + 1,
            born=self.time,
            decided=self.time - 1,
            edited=self.time,
            anchor=self.locate(parent, Origin.ANCHOR),
            twin=self.follow_old(self.locate(parent, Origin.TWIN), word),
            shadow=moved or shadow,
            link=parent if parent is self.start else link,
            path=(path + word)[:MAX_PATH],
            skipped=skipped if moved else (skipped + word)[:MAX_PATH],
        )
