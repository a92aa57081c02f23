"""A graph read as a state diagram, by the conventions of AALpy and of people who draw by hand."""

import re
from collections.abc import Collection
from dataclasses import dataclass

from peanobench.automata.explore import reachable
from peanobench.dot.graph import Edge, Graph
from peanobench.errors import BadInput

MARKER_SHAPES = ("none", "point", "plain", "plaintext")
# Between a state's name and its output: a record's bar, or else a slash or a line break.
OUTPUT_LABELS = (re.compile(r"(?:[^|\\]|\\.)*\|(.*)", re.S), re.compile(r".*?(?:/|\\n)(.*)", re.S))
LIST_SEPARATOR = re.compile(r",|\\n|\n")


@dataclass(frozen=True)
class Diagram:
    """The states that the start reaches. Either `accepting` or `outputs` is empty."""

    file: str
    start: str
    moves: dict[str, dict[str, str]]
    accepting: set[str]
    outputs: dict[str, str]
    symbols: set[str]

    def is_complete(self) -> bool:
        return all(len(row) == len(self.symbols) for row in self.moves.values())

    def is_trap(self, state: str) -> bool:
        return set(self.moves[state].values()) <= {state}


def label_of(edge: Edge) -> str:
    return edge.label.strip() or edge.label


def diagram_of(file: str, graph: Graph, labels: Collection[str]) -> Diagram:
    """`labels` are those on the edges of all levels, which tell a list of symbols from a symbol."""
    arrows = _start_arrows(file, graph)
    moves: dict[str, dict[str, str]] = {name: {} for name in graph.nodes}
    for edge in graph.edges:
        if edge in arrows or ("invis" in edge.style and not edge.label):
            continue
        if not edge.label:
            raise BadInput(f"{file}: the edge {edge.tail!r} -> {edge.head!r} has no label")
        for symbol in _symbols(label_of(edge), labels):
            if (other := moves[edge.tail].setdefault(symbol, edge.head)) != edge.head:
                raise BadInput(
                    f"{file} is not deterministic: from {edge.tail!r}, the symbol {symbol!r} "
                    f"leads both to {other!r} and to {edge.head!r}"
                )
    states = reachable(arrows[0].head, lambda state: moves[state].values())
    accepting = {
        name
        for name, node in graph.nodes.items()
        if node.shape.lower().startswith("double") or node.peripheries == "2"
    }
    return Diagram(
        file,
        states[0],
        {state: moves[state] for state in states},
        accepting,
        {} if accepting else _outputs({state: graph.nodes[state].label for state in states}),
        {symbol for row in moves.values() for symbol in row},
    )


def _start_arrows(file: str, graph: Graph) -> list[Edge]:
    """From a node that nothing enters. If such an arrow has a label, its tail must be no state."""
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


def _symbols(label: str, labels: Collection[str]) -> list[str]:
    parts = [part.strip() for part in LIST_SEPARATOR.split(label)]
    return parts if all(parts) and any(part in labels for part in parts) else [label]


def _outputs(labels: dict[str, str]) -> dict[str, str]:
    bare = {state: re.sub(r"^\{(.*)\}$", r"\1", text.strip()) for state, text in labels.items()}
    for pattern in OUTPUT_LABELS:
        found = {state: pattern.fullmatch(text) for state, text in bare.items()}
        if outputs := {state: match[1].strip() for state, match in found.items() if match}:
            return outputs
    return {}
