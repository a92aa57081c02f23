"""Laying out a small automaton: a column for each distance from the start."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import NamedTuple

from peanobench.automata.table import NOWHERE, Automaton, breadth_first
from peanobench.data import REJECT, Space, label_text

MAX_STATES = 40
RADIUS, COLUMN, ROW, MARGIN = 14, 84, 80, 56


class Node(NamedTuple):
    x: int
    y: int
    output: str
    accepts: bool


class Edge(NamedTuple):
    path: str
    x: int
    y: int
    symbols: str


@dataclass(frozen=True)
class Diagram:
    """The first node is the start."""

    width: int
    height: int
    nodes: tuple[Node, ...]
    edges: tuple[Edge, ...]


def diagram_of(automaton: Automaton, space: Space) -> Diagram:
    # Places are complex numbers, with y as the imaginary part.
    places, nodes, edges = _places(automaton), [], []
    acceptor = not automaton.per_position and len(space.labels or ()) == 2
    for state, place in places.items():
        output = int(automaton.outputs[state])
        text = "" if acceptor else label_text(space, output)
        nodes.append(Node(*_rounded(place), text, acceptor and output != REJECT))
        symbols = defaultdict(list)
        for symbol, target in enumerate(automaton.transitions[state].tolist()):
            if target != NOWHERE:
                symbols[target].append(space.symbols[symbol])
        edges += [_edge(place, places[target], " ".join(symbols[target])) for target in symbols]
    width, height = max(node.x for node in nodes), max(node.y for node in nodes)
    return Diagram(width + ROW // 2, height + ROW // 2, tuple(nodes), tuple(edges))


def _places(automaton: Automaton) -> dict[int, complex]:
    columns: dict[int, int] = {}
    for state, (parent, _) in breadth_first(automaton).items():
        columns[state] = columns.get(parent, -1) + 1
    sizes, filled, places = Counter(columns.values()), Counter[int](), {}
    for state, column in columns.items():
        row = (filled[column] + 0.5) * max(sizes.values()) / sizes[column] - 0.5
        places[state] = complex(MARGIN + COLUMN * column, MARGIN + ROW * row)
        filled[column] += 1
    return places


def _edge(source: complex, target: complex, symbols: str) -> Edge:
    """It bends to its left, so that the way back lies on the other side."""
    if source == target:
        points = [source + each for each in (-7 - 12j, -20 - 44j, 20 - 44j, 7 - 13j)]
        return Edge(_path("C", points), *_rounded(source - 45j), symbols)
    left, middle = (target - source) / abs(target - source) * -1j, (source + target) / 2
    # One that skips a column has nodes to get round.
    bend = abs(target - source) / 5 if abs((target - source).real) != COLUMN else RADIUS
    control = middle + left * bend
    start, end = (at + RADIUS * (control - at) / abs(control - at) for at in (source, target))
    # Past the middle, to keep clear of the label of an edge that comes the other way.
    label = middle + (target - source) / 12 + left * (0.6 * bend + 8)
    return Edge(_path("Q", [start, control, end]), *_rounded(label), symbols)


def _path(kind: str, points: list[complex]) -> str:
    first, *rest = ("{} {}".format(*_rounded(point)) for point in points)
    return f"M{first}{kind}{' '.join(rest)}"


def _rounded(point: complex) -> tuple[int, int]:
    return round(point.real), round(point.imag)
