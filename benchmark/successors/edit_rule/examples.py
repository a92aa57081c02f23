"""The steps between automata as examples: what held of each state, and every right action."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache

from peanobench.automata.table import NOWHERE, Automaton
from peanobench.data import Word
from peanobench.successors.edit_rule.actions import CUT, KEEP, NEW, Action, Verb
from peanobench.successors.edit_rule.facts import Fact, Kind, holds
from peanobench.successors.edit_rule.node import Node, Origin, Version, nodes_of
from peanobench.successors.edit_rule.step import Step

LONGEST_WORD = 3
# Over a large alphabet, words are shorter, so that there are no more of them than this.
MAX_PROBES = 120
MAX_ADDRESSES = 1200

SEEN_FROM_OLD = (Origin.SELF, Origin.PARENT)
SEEN_FROM_NEW = (Origin.ANCHOR, Origin.TWIN, Origin.SHADOW, Origin.LINK)
OF_A_WORD = (Kind.BACK, Kind.TO_PARENT, Kind.TO_CHILD, Kind.NEARER, Kind.SAME_OUTPUT)


class Examples:
    """Each state of each step has a bit. Sets of them are kept by fact, and by slot and action.

    `numerals` can be stepped. A rule may ask which output a state has only if outputs are
    `closed`, which is when no new ones are expected.
    """

    def __init__(self, symbols: int, numerals: bool, closed: bool) -> None:
        self.old = self.new = 0
        self.facts: dict[Fact, int] = defaultdict(int)
        self._symbols, self._numerals, self._closed = symbols, numerals, closed
        self._right: list[dict[Action, int]] = [defaultdict(int) for _ in range(symbols + 1)]
        # Most addresses lead nowhere, so it is the others that are noted.
        self._emptied = [0] * (symbols + 1)
        self._somewhere: dict[tuple[Action, int | None], int] = defaultdict(int)

    def actions(self, slot: int) -> dict[Action, int]:
        """Where a slot is to lead nowhere, an address that leads nowhere is right too."""
        found = dict(self._right[slot])
        for action in found:
            if action.verb in (Verb.GO, Verb.GO_ON):
                symbol = slot if action.verb is Verb.GO_ON else None
                found[action] |= self._emptied[slot] & ~self._somewhere[action, symbol]
        return found

    def add_steps(self, models: Sequence[Automaton], matches: Sequence[dict[int, int]]) -> None:
        """Grow the first model into each of the rest, given what `match` found at each step."""
        nodes = nodes_of(models[0])
        for time, (new, matched) in enumerate(zip(models[1:], matches, strict=True), start=1):
            known_outputs = {node.versions[-1].output for node in nodes.values()}
            kept = {state: nodes[before] for state, before in matched.items()}
            step, nodes = _sprouted(time, kept, new)
            rows, outputs = new.transitions.tolist(), new.outputs.tolist()
            for state, node in nodes.items():
                row = tuple(map(nodes.get, rows[state]))
                node.versions.append(Version(time, row, outputs[state]))
                self._add(step, node, known_outputs)

    def _add(self, step: Step, node: Node, known_outputs: set[int]) -> None:
        bit = (self.old | self.new) + 1
        if step.is_new(node):
            self.new |= bit
        else:
            self.old |= bit
        for fact in self._facts(step, node):
            self.facts[fact] |= bit
        self._add_moves(step, node, bit)
        for action in self._labellings(step, node, known_outputs):
            self._right[-1][action] |= bit

    def _facts(self, step: Step, node: Node) -> Iterator[Fact]:
        origins = SEEN_FROM_NEW if step.is_new(node) else SEEN_FROM_OLD
        if step.is_new(node):
            yield Fact(Kind.PATH, word=node.path)
            yield Fact(Kind.SKIPPED, word=node.skipped)
        for origin in Origin.SELF, Origin.PARENT, *origins:
            if source := step.locate(node, origin):
                yield Fact(Kind.ENTRY, origin, value=source.entry)
        for origin in origins:
            for word, target in self._probes(step, node, origin):
                yield Fact(Kind.SOMEWHERE, origin, word)
                if self._closed:
                    yield Fact(Kind.OUTPUT, origin, word, step.old(target).output)
                for kind in Kind.TO_START, Kind.TO_TRAP, *(OF_A_WORD if word else ()):
                    if holds(fact := Fact(kind, origin, word), step, node):
                        yield fact

    def _add_moves(self, step: Step, node: Node, bit: int) -> None:
        @cache
        def addresses(symbol: int | None) -> dict[Node, list[Action]]:
            """By where they lead: those that go on from `symbol`, or for None the rest."""
            found = defaultdict(list)
            for origin in Origin if symbol is None else [Origin.ANCHOR]:
                verb, source = Verb.GO, step.locate(node, origin)
                if symbol is not None:
                    verb, source = Verb.GO_ON, step.follow_old(source, (symbol,))
                for word, end in _walks(source, step.move, self._symbols, MAX_ADDRESSES):
                    found[end].append(action := Action(verb, origin, word))
                    self._somewhere[action, symbol] |= bit
            return found

        for symbol, target in enumerate(node.versions[-1].row):
            unchanged = target is step.follow_old(node, (symbol,))
            if target and step.is_new(target) and (target.parent, target.entry) == (node, symbol):
                right = [NEW]
            elif unchanged and not step.is_new(node):
                right = [KEEP]
            else:
                ways = addresses(None), addresses(symbol)
                right = [KEEP if unchanged else CUT]
                if target:
                    right = [action for each in ways for action in each.get(target, ())]
                else:
                    self._emptied[symbol] |= bit
            for action in right:
                self._right[symbol][action] |= bit

    def _labellings(self, step: Step, node: Node, known: set[int]) -> Iterator[Action]:
        output = node.versions[-1].output
        if not step.is_new(node) and step.old(node).output == output:
            yield KEEP
            return
        # A numeral that appears for the first time is no constant.
        if output in known or not self._numerals:
            yield Action(Verb.SET, value=output)
        for origin in Origin:
            for word, source in self._probes(step, node, origin):
                if not (shift := output - step.old(source).output) or self._numerals:
                    yield Action(Verb.COPY, origin, word, shift)

    def _probes(self, step: Step, node: Node, origin: Origin) -> list[tuple[Word, Node]]:
        source = step.follow_old(step.locate(node, origin), ())
        return _walks(source, lambda at, by: step.old(at).row[by], self._symbols, MAX_PROBES)


def _sprouted(time: int, kept: dict[int, Node], new: Automaton) -> tuple[Step, dict[int, Node]]:
    """The step that adds the other states of `new`, each as near to an old one as can be."""
    slots: set[tuple[Node, int]] = set()
    step = Step(time, kept[0], lambda node: node.version(time - 1), lambda _, *slot: slot in slots)
    rows, nodes, queue = new.transitions.tolist(), dict(kept), sorted(kept)
    for state in queue:
        for symbol, target in enumerate(rows[state]):
            if target != NOWHERE and target not in nodes:
                slots.add((nodes[state], symbol))
                nodes[target] = step.child(nodes[state], symbol)
                queue.append(target)
    return step, nodes


def _walks(
    source: Node | None, move: Callable[[Node, int], Node | None], symbols: int, most: int
) -> list[tuple[Word, Node]]:
    """The short words that lead somewhere from `source`, shortest first, each with its end."""
    longest = max((n for n in range(1, LONGEST_WORD + 1) if symbols**n <= most), default=1)
    walks: list[tuple[Word, Node]] = [((), source)] if source else []
    for word, node in walks:
        if len(word) < longest:
            ends = ((symbol, move(node, symbol)) for symbol in range(symbols))
            walks += [((*word, symbol), end) for symbol, end in ends if end]
    return walks
