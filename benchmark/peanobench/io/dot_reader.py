"""Reading a user's automata, one for each level, from files in Graphviz's DOT language.

A file holds an acceptor, whose states accept or reject, or a Moore machine, whose states each
have an output. It goes through three steps: Graphviz parses it into a `Graph`; the conventions of
AALpy and of hand-drawn diagrams turn that into a `StateDiagram`; and that becomes an `Automaton`.
"""

import os
import re
import sys
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import pairwise
from tempfile import TemporaryFile
from typing import IO, Any, NamedTuple

from pygraphviz import AGraph, DotError
from pygraphviz import graphviz as cgraph

from peanobench import limits
from peanobench.automata.algorithms import equivalent, minimise
from peanobench.automata.automaton import Automaton, explore, reachable
from peanobench.data import Space
from peanobench.errors import BadInput
from peanobench.io.dot_writer import Notation
from peanobench.io.files import read_text

ACCEPTOR_LABELS = ("0 (reject)", "1 (accept)")
# The shapes of a node that is no state, but only the tail of the start arrow.
MARKER_SHAPES = ("none", "point", "plain", "plaintext")
# A state's output follows its name after a bar, or else after a slash or a line break.
OUTPUT_LABELS = (re.compile(r"(?:[^|\\]|\\.)*\|(.*)", re.S), re.compile(r".*?(?:/|\\n)(.*)", re.S))
LIST_SEPARATOR = re.compile(r",|\\n|\n")
INTEGER = re.compile(r"0|-?[1-9][0-9]{0,11}")


# The fields of `Node`, and those of `Edge` after its ends, are the names of DOT attributes.
class Node(NamedTuple):
    label: str
    shape: str
    peripheries: str


class Edge(NamedTuple):
    tail: str
    head: str
    label: str
    style: str


class Graph(NamedTuple):
    """A parsed file, with default attributes filled in. Text keeps all escapes but for quotes."""

    nodes: dict[str, Node]
    edges: list[Edge]


@dataclass(frozen=True)
class StateDiagram:
    """An automaton with its file's names for states and symbols.

    `transitions[state][symbol]` is the next state, for the states that `start` reaches. An
    acceptor has `accepting` states, and a Moore machine has `outputs`; never both.
    """

    file: str
    start: str
    transitions: dict[str, dict[str, str]]
    accepting: set[str]
    outputs: dict[str, str]
    symbols: set[str]

    def is_complete(self) -> bool:
        """Whether every state has a transition for every symbol."""
        return all(len(row) == len(self.symbols) for row in self.transitions.values())

    def is_trap(self, state: str) -> bool:
        """Whether no transition leaves `state`."""
        return set(self.transitions[state].values()) <= {state}


def read_levels(files: Sequence[str]) -> tuple[Notation, list[Automaton]]:
    """Read the automata of levels 1, 2, ..., and check that they form a progression.

    Args:
        files: One DOT file for each level, in order. At least two are needed.

    Returns:
        How the files spell symbols and outputs, and each file's minimal automaton without a sink.

    Raises:
        BadInput: If a file is no deterministic automaton, the alphabets differ, or a level is
            smaller than or equivalent to the one before.
    """
    if len(files) > limits.MAX_DEPTH:
        raise BadInput(f"{len(files)} files are more than the limit of {limits.MAX_DEPTH} levels")
    graphs, states = [], 0
    for file in files:
        graphs.append(_read_graph(file))
        if (states := states + len(graphs[-1].nodes)) > limits.MAX_DOT_STATES:
            raise BadInput(
                f"with {file}, the levels pass the limit of {limits.MAX_DOT_STATES:,} states in all"
            )
    labels = {_edge_label(edge) for graph in graphs for edge in graph.edges}
    diagrams = [_to_diagram(file, graph, labels) for file, graph in zip(files, graphs, strict=True)]
    if len(files) < 2:
        raise BadInput(f"too few levels: {files[0]} alone shows no step; give at least two files")
    notation = _infer_notation(diagrams, _common_alphabet(diagrams))
    automata = [minimise(_to_automaton(diagram, notation)) for diagram in diagrams]
    for (before, lower), (file, upper) in pairwise(zip(files, automata, strict=True)):
        if len(upper) < len(lower):
            raise BadInput(
                f"the levels are out of order: {file} has fewer states than {before}, which comes "
                f"before it ({len(upper)} against {len(lower)}, once minimised)"
            )
        if equivalent(lower, upper):
            raise BadInput(f"the levels are out of order: {file} repeats {before}")
    return notation, automata


# From a file to a graph.


def _read_graph(file: str) -> Graph:
    parsed = _parse(file)
    if not parsed.is_directed():
        raise BadInput(f"{file} is an undirected graph; an automaton is a digraph")
    if parsed.number_of_edges() > limits.MAX_DOT_EDGES:
        raise BadInput(f"{file} is past the limit of {limits.MAX_DOT_EDGES:,} edges")
    # AGraph's own iterators fail on a node named "", which is a common way to mark the start.
    graph = Graph({}, [])
    node = cgraph.agfstnode(parsed.handle)
    while node is not None:
        graph.nodes[_node_name(node)] = Node(*_attributes(node, Node._fields))
        edge = cgraph.agfstout(parsed.handle, node)
        while edge is not None:
            ends = _node_name(node), _node_name(cgraph.aghead(edge))
            graph.edges.append(Edge(*ends, *_attributes(edge, Edge._fields[2:])))
            edge = cgraph.agnxtout(parsed.handle, edge)
        node = cgraph.agnxtnode(parsed.handle, node)
    return graph


def _parse(file: str) -> AGraph:
    # A strict graph would keep only one of two transitions between the same states.
    text = re.sub(r"(?i)\bstrict(?=\s+digraph)", "", read_text(file, limits.MAX_DOT_CHARACTERS))
    with _capture_stderr() as errors:
        try:
            graph = AGraph()
            graph.from_string(text)
            return graph
        except DotError:
            errors.seek(0)
            cause = re.search(r"Error: (.*)", errors.read())
    raise BadInput(f"{file} is not DOT: {cause[1][:200] if cause else 'it holds no graph'}")


@contextmanager
def _capture_stderr() -> Iterator[IO[str]]:
    """Redirect file descriptor 2, the only place where Graphviz's C parser explains an error."""
    sys.stderr.flush()
    saved = os.dup(2)
    with TemporaryFile("w+", errors="replace") as errors:
        os.dup2(errors.fileno(), 2)
        try:
            yield errors
        finally:
            os.dup2(saved, 2)
            os.close(saved)


def _node_name(node: Any) -> str:
    """Graphviz drops a name that is empty or begins with "%". Such a node goes by its address."""
    name = cgraph.agnameof(node)
    return f"%{int(node)}" if name is None else str(name.decode())


def _attributes(item: Any, names: tuple[str, ...]) -> list[str]:
    return [(cgraph.agget(item, name.encode()) or b"").decode() for name in names]


# From a graph to a state diagram.


def _to_diagram(file: str, graph: Graph, labels: Collection[str]) -> StateDiagram:
    """Interpret `graph` as an automaton. `labels` are the edge labels of all the levels."""
    arrows = _start_arrows(file, graph)
    transitions: dict[str, dict[str, str]] = {name: {} for name in graph.nodes}
    for edge in graph.edges:
        if edge in arrows or ("invis" in edge.style and not edge.label):
            continue
        if not edge.label:
            raise BadInput(f"{file}: the edge {edge.tail!r} -> {edge.head!r} has no label")
        for symbol in _split_symbols(_edge_label(edge), labels):
            if (other := transitions[edge.tail].setdefault(symbol, edge.head)) != edge.head:
                raise BadInput(
                    f"{file} is not deterministic: from {edge.tail!r}, the symbol {symbol!r} "
                    f"leads both to {other!r} and to {edge.head!r}"
                )
    states = reachable(arrows[0].head, lambda state: transitions[state].values())
    accepting = {
        name
        for name, node in graph.nodes.items()
        if node.shape.lower().startswith("double") or node.peripheries == "2"
    }
    return StateDiagram(
        file,
        states[0],
        {state: transitions[state] for state in states},
        accepting,
        {} if accepting else _parse_outputs({state: graph.nodes[state].label for state in states}),
        {symbol for row in transitions.values() for symbol in row},
    )


def _edge_label(edge: Edge) -> str:
    """Strip the label, unless it is all spaces: a space can be a symbol."""
    return edge.label.strip() or edge.label


def _start_arrows(file: str, graph: Graph) -> list[Edge]:
    """Find the edges that point at the start state, from a node that no edge enters.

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
    starts = sorted({edge.head for edge in arrows})
    if not starts:
        raise BadInput(f"{file} has no start state; mark it as in: __start0 -> s0")
    if len(starts) > 1:
        raise BadInput(
            f"{file} is not deterministic: both {starts[0]!r} and {starts[1]!r} are start states"
        )
    return arrows


def _split_symbols(label: str, labels: Collection[str]) -> list[str]:
    """Split a label such as "a, b", but only if one of its parts labels some edge by itself."""
    parts = [part.strip() for part in LIST_SEPARATOR.split(label)]
    return parts if all(parts) and any(part in labels for part in parts) else [label]


def _parse_outputs(labels: dict[str, str]) -> dict[str, str]:
    """Find each state's output in its label, such as "s0|1"."""
    bare = {state: re.sub(r"^\{(.*)\}$", r"\1", text.strip()) for state, text in labels.items()}
    for pattern in OUTPUT_LABELS:
        found = {state: pattern.fullmatch(text) for state, text in bare.items()}
        if outputs := {state: match[1].strip() for state, match in found.items() if match}:
            return outputs
    return {}


# From state diagrams to automata.


def _common_alphabet(diagrams: list[StateDiagram]) -> tuple[str, ...]:
    first, *later = diagrams
    # Without a sink, level 1 may be too small to use every symbol.
    if len(later) > 1 and first.symbols < later[0].symbols and not first.is_complete():
        diagrams = later
    usual = Counter(frozenset(each.symbols) for each in diagrams).most_common(1)[0][0]
    typical = next(each for each in diagrams if each.symbols == usual)
    for diagram in diagrams:
        for has, lacks in (diagram, typical), (typical, diagram):
            if extra := has.symbols - lacks.symbols:
                raise BadInput(
                    f"different alphabets: {has.file} has the symbol {min(extra)!r}, "
                    f"and {lacks.file} does not"
                )
    if not 0 < len(usual) <= limits.MAX_DOT_SYMBOLS:
        raise BadInput(
            f"{typical.file} has {len(usual):,} symbols; "
            f"it needs from 1 to {limits.MAX_DOT_SYMBOLS}"
        )
    return tuple(sorted(usual))


def _infer_notation(diagrams: list[StateDiagram], symbols: tuple[str, ...]) -> Notation:
    acceptor = next((each for each in diagrams if each.accepting), None)
    moore = next((each for each in diagrams if each.outputs), None)
    if acceptor and moore:
        raise BadInput(f"{acceptor.file} is an acceptor, but {moore.file} is a Moore machine")
    if acceptor:
        return Notation(Space("word", symbols, ACCEPTOR_LABELS))
    if not moore:
        raise BadInput(
            f"{diagrams[-1].file} has no accepting state (shape=doublecircle) and no outputs on "
            'its states (label="s0|output"); Mealy machines are not supported'
        )
    sink = _sink_output(diagrams)
    labels = sorted({label for each in diagrams for label in each.outputs.values()} - {sink})
    numerals = all(map(INTEGER.fullmatch, labels))
    return Notation(Space("positions", symbols, None if numerals else tuple(labels)), sink)


def _sink_output(diagrams: list[StateDiagram]) -> str | None:
    """Find an output that every complete machine has, on traps only, and that no other has."""
    complete = [set(each.outputs.values()) for each in diagrams if each.is_complete()]
    ordinary = {
        label
        for each in diagrams
        for state, label in each.outputs.items()
        if state == each.start or not (each.is_trap(state) and each.is_complete())
    }
    return min(set.intersection(*complete) - ordinary, default=None) if complete else None


def _to_automaton(diagram: StateDiagram, notation: Notation) -> Automaton:
    symbols, per_position = notation.space.symbols, notation.space.form == "positions"

    def step(state: str, symbol: int) -> str | None:
        target = diagram.transitions[state].get(symbols[symbol])
        if per_position and target is not None and diagram.is_trap(target):
            return None if diagram.outputs.get(target) in (None, notation.sink) else target
        return target

    def output(state: str) -> int:
        if not per_position:
            return state in diagram.accepting
        if state not in diagram.outputs:
            raise BadInput(f'{diagram.file}: {state!r} has no output, as in label="{state}|0"')
        return notation.output(diagram.outputs[state])

    return explore(diagram.start, step, output, len(symbols), per_position)
