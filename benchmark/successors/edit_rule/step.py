"""One step from a level to the next, as seen from any one state.

All states are edited at once. What happens to each depends only on the old machine and on the new
states that sprout from it, so any state can be worked out without the rest.
"""

from collections.abc import Callable

from peanobench.data import Word
from peanobench.successors.edit_rule.node import Node, Origin, Version

# A path may be as long as the level, and keeping all of it would cost the square of that.
MAX_PATH = 32


class Step:
    """`old` looks a state up before the step. `sprouts` says if a slot gets a new state."""

    def __init__(
        self,
        time: int,
        start: Node,
        old: Callable[[Node], Version],
        sprouts: Callable[["Step", Node, int], bool],
        links: bool = True,
    ) -> None:
        self.time, self.start, self.old = time, start, old
        self._sprouts, self._links = sprouts, links
        self.made: list[Node] = []
        self._children: dict[tuple[Node, int], Node] = {}

    def is_new(self, node: Node) -> bool:
        return node.born == self.time

    def locate(self, node: Node, origin: Origin) -> Node | None:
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
        """Where `word` led before the step."""
        if node is None or self.is_new(node):
            return None
        for symbol in word:
            if (node := self.old(node).row[symbol]) is None:
                break
        return node

    def move(self, node: Node | None, symbol: int) -> Node | None:
        """To the slot's new state if it gets one, and otherwise to where it led before."""
        if node is None:
            return None
        if self._sprouts(self, node, symbol):
            return self.child(node, symbol)
        return self.follow_old(node, (symbol,))

    def child(self, parent: Node, symbol: int) -> Node:
        if (parent, symbol) not in self._children:
            self.made.append(self._sprout(parent, symbol))
            self._children[parent, symbol] = self.made[-1]
        return self._children[parent, symbol]

    def _sprout(self, parent: Node, symbol: int) -> Node:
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


_GENERATIONS = {Origin.PARENT: 1, Origin.GRANDPARENT: 2, Origin.GREAT_GRANDPARENT: 3}
