"""What a graph means as a machine, by the conventions of AALpy and of hand-drawn diagrams.

There are three kinds. An acceptor's states accept or reject, a Moore machine has an output on each
state, and a Mealy machine has one on each transition. DOT does not say which a file holds.
"""

import logging
import re
import sys
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cache
from typing import NamedTuple

from peanobench import limits
from peanobench.automata.automaton import reachable
from peanobench.errors import BadInput
from peanobench.io.dot_parser import Edge, Graph, Node
from peanobench.io.dot_writer import Kind

log = logging.getLogger(__name__)

# The shapes of a node that is no state, but only the tail of the start arrow.
MARKER_SHAPES = ("none", "point", "plain", "plaintext")
# A state's output follows its name after a bar, or else after a slash or a line break.
OUTPUT_LABELS = (
    re.compile(r"(?:[^|\\]|\\.)*+\|(.*)", re.S),
    re.compile(r".*?(?:/|\\n)(.*)", re.S),
)
LIST_SEPARATOR = re.compile(r",|\\n|\n")
ACCEPTING = "accepting"

Move = tuple[str, str | None]
"""A symbol of an edge, with its output in a Mealy machine."""


class State(NamedTuple):
    """A node with its output, if it has one. In an acceptor, that is `ACCEPTING`.

    A node of a Mealy machine is one state for each output with which it is entered. That is the
    textbook way to make it a Moore machine.
    """

    node: str
    output: str | None


@dataclass(frozen=True)
class StateDiagram:
    """A machine with its file's names for states, symbols and outputs.

    `transitions[state][symbol]` is the next state, for the states that `start` reaches. For
    messages, `symbols` has the place where each is written, and `places` that of a state's output.
    """

    file: str
    start: State
    transitions: dict[State, dict[str, State]]
    symbols: dict[str, str]
    places: dict[State, str]

    def is_complete(self) -> bool:
        """Whether every state has a transition for every symbol."""
        return all(len(row) == len(self.symbols) for row in self.transitions.values())

    def is_trap(self, state: State) -> bool:
        """Whether no transition leaves `state`."""
        return set(self.transitions[state].values()) <= {state}


class Drawing:
    """The parts of a graph that the three kinds share, and the marks that tell them apart.

    Attributes:
        start: The node that the start arrow points at.
        edges: The transitions, each once, with their labels stripped.
        nodes: Those that `start` reaches.
        accepting: The nodes that are drawn with two rings.
        outputs: What follows the name in a node's label, for those of `nodes` that have it.
    """

    def __init__(self, graph: Graph) -> None:
        self.file, self.place = graph.file, graph.place
        _check_lengths(graph)
        self.start, arrows = _start(graph)
        edges: dict[tuple[str, str, str], Edge] = {}
        targets: dict[str, list[str]] = {name: [] for name in graph.nodes}
        for edge in graph.edges:
            if edge in arrows or ("invis" in edge.style and not edge.label):
                continue
            if not edge.label:
                raise BadInput(f"{self.place(edge)}: the edge {_ends(edge)} has no label")
            label = _stripped(edge.label)
            edges.setdefault((edge.tail, edge.head, label), edge._replace(label=label))
            targets[edge.tail].append(edge.head)
        self.edges = list(edges.values())
        self.nodes = {
            name: graph.nodes[name] for name in reachable(self.start, targets.__getitem__)
        }
        self.accepting = {n: node for n, node in graph.nodes.items() if self._has_two_rings(node)}
        self.outputs = _state_outputs(self.nodes)
        if lost := next((edge for edge in self.edges if edge.tail not in self.nodes), None):
            message = "warning: %s: %r is left out, as the start does not lead to it"
            log.warning(message, self.place(lost), lost.tail)

    def _has_two_rings(self, node: Node) -> bool:
        shape, rings = node.shape.strip().lower(), node.peripheries.strip()
        if rings not in ("", "0", "1", "2"):
            raise BadInput(f"{self.place(node)}: peripheries={rings}; an accepting state has 2")
        if shape.startswith("double") or rings == "2":
            return True
        if get_close_matches(shape, ["doublecircle"], cutoff=0.8):
            raise BadInput(f"{self.place(node)}: unknown shape {shape!r}; is it doublecircle?")
        return False


def _check_lengths(graph: Graph) -> None:
    """A default attribute is written once, but is read for every node or edge."""
    items: list[Node | Edge] = [*graph.nodes.values(), *graph.edges]
    for item in items:
        if any(isinstance(text, str) and len(text) > limits.MAX_DOT_TEXT for text in item):
            raise BadInput(
                f"{graph.place(item)}: a name or an attribute is past the limit of "
                f"{limits.MAX_DOT_TEXT:,} characters"
            )


def _ends(edge: Edge) -> str:
    return f"{edge.tail!r} -> {edge.head!r}"


def _stripped(label: str) -> str:
    """Strip the label, unless it is all spaces: a space can be a symbol."""
    return sys.intern(label.strip() or label)


def _start(graph: Graph) -> tuple[str, set[Edge]]:
    """Find the start state and the edges that point at it, from a node that no edge enters.

    A labelled edge could also be a transition, so it counts only if its tail looks like a marker.
    """
    entered = {edge.head for edge in graph.edges}
    arrows = [e for e in graph.edges if e.tail not in entered and "invis" not in e.style]
    states = {edge.tail for edge in arrows if edge.label.strip()}
    arrows = [edge for edge in arrows if edge.tail not in states] or [
        edge
        for edge in arrows
        if edge.tail.startswith("__start") or graph.nodes[edge.tail].shape in MARKER_SHAPES
    ]
    if not arrows:
        raise BadInput(f"{graph.file} has no start state; mark it as in: __start0 -> s0")
    if other := next((edge for edge in arrows if edge.head != arrows[0].head), None):
        raise BadInput(
            f"{graph.place(other)}: the machine is not deterministic: both {arrows[0].head!r} "
            f"and {other.head!r} are start states"
        )
    return arrows[0].head, set(arrows)


def _state_outputs(nodes: dict[str, Node]) -> dict[str, str]:
    """Find each state's output in its label, such as "s0|1"."""
    bare = {name: re.sub(r"^\{(.*)\}$", r"\1", node.label.strip()) for name, node in nodes.items()}
    for pattern in OUTPUT_LABELS:
        found = {name: pattern.fullmatch(text) for name, text in bare.items()}
        if outputs := {name: match[1].strip() for name, match in found.items() if match}:
            return outputs
    return {}


# Which kind of machine the levels are.


def infer_kind(drawings: Sequence[Drawing]) -> Kind:
    """Tell the kind from the marks of all the levels, and refuse the marks of two kinds."""
    signs = {
        Kind.ACCEPTOR: _sign_of_acceptor(drawings),
        Kind.MOORE: _sign_of_moore(drawings),
    }
    signs[Kind.MEALY] = _sign_of_mealy(drawings, unrivalled=not any(signs.values()))
    found = [kind for kind, sign in signs.items() if sign]
    if not found:
        raise BadInput(
            f"{drawings[-1].file} has no accepting state (shape=doublecircle), and no outputs on "
            'its states (label="s0|output") or its transitions (label="input/output")'
        )
    if len(found) > 1:
        first, second, *_ = found
        raise BadInput(
            f"the kinds of machine are mixed: {signs[first]}, so it is {first.noun}; but "
            f"{signs[second]}, so it is {second.noun}\nIf all the levels are of one kind, "
            f"choose it with --kind {first} or --kind {second}"
        )
    return found[0]


def _sign_of_acceptor(drawings: Sequence[Drawing]) -> str | None:
    signs = (
        f"{each.place(node)} has the accepting state {name!r}"
        for each in drawings
        for name, node in each.accepting.items()
    )
    return next(signs, None)


def _sign_of_moore(drawings: Sequence[Drawing]) -> str | None:
    """An acceptor's labels may carry a note on a few states, or just repeat which ones accept."""
    marked = [
        each
        for each in drawings
        if len(each.outputs) > (len(each.nodes) / 2 if each.accepting else 0)
    ]
    pairs = {(n in each.accepting, text) for each in marked for n, text in each.outputs.items()}
    if all(each.accepting for each in marked) and len(pairs) == len(dict(pairs)):
        return None
    drawing = min(marked, key=lambda each: (bool(each.accepting), len(each.outputs)))
    name, output = next(iter(drawing.outputs.items()))
    return f"{drawing.place(drawing.nodes[name])} gives {name!r} the output {output!r}"


def _sign_of_mealy(drawings: Sequence[Drawing], unrivalled: bool) -> str | None:
    """Another kind of machine may have a symbol such as "</b>" or "I/O" among its others."""
    labels = {edge.label for each in drawings for edge in each.edges}
    pairs = {label for label in labels if "/" in label[1:-1]}
    if not unrivalled:
        pairs = {label for label in pairs if re.search("[A-Za-z0-9]", label)}
        if len(pairs) <= len(labels) / 2:
            pairs = {label for label in pairs if " / " in label or _input(label) in labels}
    signs = (
        f"{each.place(edge)} has an input and an output in {edge.label!r}"
        for each in drawings
        for edge in each.edges
        if edge.label in pairs
    )
    return next(signs, None)


# From drawings to state diagrams.


def to_diagrams(drawings: Sequence[Drawing], kind: Kind) -> list[StateDiagram]:
    """Read each level as a machine of `kind`, and ignore the marks of the other kinds."""
    labels = {edge.label for each in drawings for edge in each.edges}
    known = set(map(_input, labels)) if kind is Kind.MEALY else labels

    @cache
    def moves(label: str) -> list[Move]:
        pairs = _split_pairs(label, known) if kind is Kind.MEALY else [(label, None)]
        return [(each, output) for text, output in pairs for each in _split_symbols(text, known)]

    diagrams, room = [], limits.MAX_DOT_STATES
    for drawing in drawings:
        diagrams.append(_to_diagram(drawing, kind, moves, room))
        room -= len(diagrams[-1].transitions)
    return diagrams


def _to_diagram(
    drawing: Drawing, kind: Kind, moves: Callable[[str], list[Move]], room: int
) -> StateDiagram:
    outputs = drawing.outputs if kind is Kind.MOORE else {}
    if kind is Kind.ACCEPTOR:
        outputs = dict.fromkeys(drawing.accepting, ACCEPTING)
    start = State(drawing.start, outputs.get(drawing.start))
    rows: dict[str, dict[str, State]] = defaultdict(dict)
    symbols: dict[str, str] = {}
    places = {start: drawing.place(drawing.nodes[start.node])}
    for edge in drawing.edges:
        place = drawing.place(edge)
        try:
            for symbol, output in moves(edge.label):
                target = State(edge.head, outputs.get(edge.head, output))
                if (other := rows[edge.tail].setdefault(symbol, target)) != target:
                    raise BadInput(_conflict(edge.tail, symbol, other, target))
                symbols.setdefault(symbol, place)
                if target not in places and edge.tail in drawing.nodes:
                    written_at = edge if kind is Kind.MEALY else drawing.nodes[edge.head]
                    places[target] = drawing.place(written_at)
            if len(symbols) > limits.MAX_DOT_SYMBOLS:
                raise BadInput(f"the machine is past the limit of {limits.MAX_DOT_SYMBOLS} symbols")
            if len(places) > room:
                raise BadInput(
                    f"the levels pass the limit of {limits.MAX_DOT_STATES:,} states in all, where "
                    "a state counts once for each output with which it is entered"
                )
        except BadInput as error:
            raise BadInput(f"{place}: {error}") from None
    transitions = {state: rows[state.node] for state in places}
    return StateDiagram(drawing.file, start, transitions, symbols, places)


def _conflict(node: str, symbol: str, first: State, second: State) -> str:
    clash = f"leads both to {first.node!r} and to {second.node!r}"
    if first.node == second.node:
        clash = f"outputs both {first.output!r} and {second.output!r}"
    return f"the machine is not deterministic: from {node!r}, the symbol {symbol!r} {clash}"


def _split_symbols(label: str, known: Collection[str]) -> list[str]:
    """Split a label such as "a, b", but only if one of its parts labels some edge by itself."""
    parts = [part.strip() for part in LIST_SEPARATOR.split(label)]
    is_list = all(parts) and any(part in known for part in parts)
    return list(dict.fromkeys(parts)) if is_list else [label]


def _input(label: str) -> str:
    return _stripped(label.partition("/")[0])


def _split_pairs(label: str, inputs: Collection[str]) -> list[tuple[str, str]]:
    """Split "input/output" at its first slash, as AALpy does, or a list such as "a/0, b/1".

    Outputs may hold commas and slashes too. So a list must be of `inputs` that begin other labels.
    """
    if label.find("/") < 1:
        raise BadInput(f'{label!r} is no transition of a Mealy machine, as in label="input/output"')
    parts = [part.strip() for part in LIST_SEPARATOR.split(label)]
    are_pairs = all(part.count("/") == 1 for part in parts)
    later = [
        _input(part) in inputs
        for part in LIST_SEPARATOR.split(label.partition("/")[2])[1:]
        if "/" in part
    ]
    if not later or not (are_pairs or any(later)):
        parts = [label]
    elif not (are_pairs and all(later)):
        raise BadInput(f"{label!r} may be one transition or several; give each its own edge")
    return [(_input(part), part.partition("/")[2].strip()) for part in parts]
