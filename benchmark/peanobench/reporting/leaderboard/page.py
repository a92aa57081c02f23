"""The leaderboard as one HTML file that needs no network.

The markup is in `templates/`. This module computes the coordinates of its SVG plots and diagrams.
"""

import json
import logging
import math
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from peanobench.automata.automaton import NOWHERE, Automaton, breadth_first
from peanobench.data import REJECT, SLOTS, Space, State, label_text
from peanobench.errors import BadInput
from peanobench.programs.language import Program, digits_of
from peanobench.reporting.leaderboard import formatting
from peanobench.reporting.leaderboard.board import Leaderboard
from peanobench.reporting.leaderboard.formatting import Curve, level_ticks, mean_curve, seed_curves
from peanobench.reporting.leaderboard.selection import AnyStore
from peanobench.reporting.leaderboard.tables import Row, cpu_seconds
from peanobench.slots import slotted_space
from peanobench.store.record import Summary, decoding_of, learned_lines, what_was_learned
from peanobench.store.store import UNREADABLE
from peanobench.utils import digest

log = logging.getLogger(__name__)

# A plot is drawn in a square of this size, which the browser stretches to fit.
PLOT_SIZE = 1000
# The layout of a state diagram, in pixels.
RADIUS, COLUMN_WIDTH, ROW_HEIGHT, MARGIN = 14, 84, 80, 56
MAX_DRAWN_STATES = 40
MAX_RULES_SHOWN = 3
MAX_WARNINGS = 10


def as_html(board: Leaderboard) -> str:
    """Render the page. Jinja escapes every value, so a user's text cannot inject markup."""
    environment = Environment(
        loader=PackageLoader(__package__, "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    anchors: dict[object, str] = {}
    for number, table in enumerate(board.tables):
        anchors[table] = f"table-{number}"
        anchors |= {row: f"cell-{number}-{index}" for index, row in enumerate(table.rows)}
    environment.globals |= {
        "formatting": formatting,
        "LevelAxis": LevelAxis,
        "seed_dots": seed_dots,
        "plot_size": PLOT_SIZE,
        "radius": RADIUS,
        "anchors": anchors,
        "styles": formatting.PARADIGM_STYLES | {"other": formatting.OTHER_STYLE},
        "best_per_paradigm": formatting.best_per_paradigm,
        "cpu_seconds": cpu_seconds,
        "numeric": formatting.NUMERIC_COLUMNS,
        "configs": board.configs,
    }
    return environment.get_template("page.html").render(
        board=board,
        summary=formatting.paradigm_table(board),
        rule_loader=RuleLoader(board.selection.stores),
    )


# Plots.


class LevelAxis:
    """A logarithmic x axis, from level 1 to the horizon."""

    def __init__(self, horizon: int) -> None:
        self._scale = PLOT_SIZE / math.log(max(horizon, 2))
        self.ticks = [(level, self.percent(level)) for level in level_ticks(horizon)]

    def percent(self, level: int) -> str:
        """The position of `level`, as a percentage of the plot's width."""
        return f"{100 * self._x(level) / PLOT_SIZE:.1f}%"

    def polylines(self, row: Row) -> tuple[list[str], str]:
        """The SVG points of each seed's risk curve, and of their mean."""
        curves = seed_curves(row)
        return list(map(self._points, curves)), self._points(mean_curve(curves))

    def _points(self, curve: Curve) -> str:
        return " ".join(
            f"{self._x(level)},{round(PLOT_SIZE * (1 - risk))}" for level, risk in curve
        )

    def _x(self, level: int) -> int:
        return round(self._scale * math.log(max(level, 1)))


def seed_dots(row: Row) -> str:
    """An SVG path with a dot at each seed's DGR. Their heights differ, so none hides another."""
    scores = list(row.by_seed.values())
    return "".join(
        f"M{round(PLOT_SIZE * score)} {round(PLOT_SIZE * (index + 0.5) / len(scores))}h.01"
        for index, score in enumerate(scores)
    )


# State diagrams. Points are complex numbers, with y as the imaginary part.


class Node(NamedTuple):
    x: int
    y: int
    output: str
    accepts: bool


class Edge(NamedTuple):
    """An SVG path, with the position and the text of its label."""

    path: str
    x: int
    y: int
    symbols: str


@dataclass(frozen=True)
class Diagram:
    """The drawing of an automaton. The first node is the start state."""

    width: int
    height: int
    nodes: tuple[Node, ...]
    edges: tuple[Edge, ...]


def _lay_out(automaton: Automaton, space: Space) -> Diagram:
    centres, nodes, edges = _state_centres(automaton), [], []
    acceptor = not automaton.per_position and len(space.labels or ()) == 2
    for state, centre in centres.items():
        output = int(automaton.outputs[state])
        text = "" if acceptor else label_text(space, output)
        nodes.append(Node(*_to_pixels(centre), text, acceptor and output != REJECT))
        symbols = defaultdict(list)
        for symbol, target in enumerate(automaton.transitions[state].tolist()):
            if target != NOWHERE:
                symbols[target].append(space.symbols[symbol])
        edges += [_edge(centre, centres[target], " ".join(symbols[target])) for target in symbols]
    width, height = max(node.x for node in nodes), max(node.y for node in nodes)
    return Diagram(width + ROW_HEIGHT // 2, height + ROW_HEIGHT // 2, tuple(nodes), tuple(edges))


def _state_centres(automaton: Automaton) -> dict[int, complex]:
    """Put the states in columns by their distance from the start, evenly spread within each."""
    columns: dict[int, int] = {}
    for state, (parent, _) in breadth_first(automaton).items():
        columns[state] = columns.get(parent, -1) + 1
    sizes, filled, centres = Counter(columns.values()), Counter[int](), {}
    for state, column in columns.items():
        row = (filled[column] + 0.5) * max(sizes.values()) / sizes[column] - 0.5
        centres[state] = complex(MARGIN + COLUMN_WIDTH * column, MARGIN + ROW_HEIGHT * row)
        filled[column] += 1
    return centres


def _edge(source: complex, target: complex, symbols: str) -> Edge:
    """Draw an arrow that bends to its left, so that the opposite arrow lies on the other side."""
    if source == target:
        points = [source + each for each in (-7 - 12j, -20 - 44j, 20 - 44j, 7 - 13j)]
        return Edge(_svg_path("C", points), *_to_pixels(source - 45j), symbols)
    left, middle = (target - source) / abs(target - source) * -1j, (source + target) / 2
    # Unless it joins neighbouring columns, it may have to bend around other nodes.
    bend = abs(target - source) / 5 if abs((target - source).real) != COLUMN_WIDTH else RADIUS
    control = middle + left * bend
    start, end = (at + RADIUS * (control - at) / abs(control - at) for at in (source, target))
    # Past the middle, to keep clear of the opposite arrow's label.
    label = middle + (target - source) / 12 + left * (0.6 * bend + 8)
    return Edge(_svg_path("Q", [start, control, end]), *_to_pixels(label), symbols)


def _svg_path(command: str, points: list[complex]) -> str:
    first, *rest = ("{} {}".format(*_to_pixels(point)) for point in points)
    return f"M{first}{command}{' '.join(rest)}"


def _to_pixels(point: complex) -> tuple[int, int]:
    return round(point.real), round(point.imag)


# What the successors learned.


@dataclass(frozen=True)
class LearnedRule:
    """A successor rule or a program that some seeds of a row learned.

    Attributes:
        seeds: The seeds that learned it.
        rule: Its description, as lines of text.
        levels: For the first seed's automaton at each level, the number of states and the key in
            `RuleLoader.diagrams`. The key is None if the automaton is too large to draw.
        program: If it is a program, its key in `RuleLoader.programs`.
    """

    seeds: list[int]
    rule: tuple[str, ...]
    levels: list[tuple[int, str | None]]
    program: str | None


class RuleLoader:
    """Reads what rows learned, and collects their `programs` and their automata's `diagrams`.

    Many seeds learn the same, so the page defines each once and refers to it.
    """

    def __init__(self, stores: Mapping[str, AnyStore]) -> None:
        self._stores, self._unreadable = stores, 0
        self.diagrams: dict[str, Diagram] = {}
        self.programs: dict[str, State] = {}

    def load(self, row: Row) -> list[LearnedRule]:
        """The rules that the most seeds of `row` learned."""
        by_rule: dict[tuple[str, ...], list[Summary]] = defaultdict(list)
        for record in row.scored:
            if report := what_was_learned(record):
                verdict = [f"Verdict: {report['verdict']}."] if "verdict" in report else []
                by_rule[(*learned_lines(record), *verdict)].append(record)
        most_common = sorted(by_rule.items(), key=lambda item: -len(item[1]))[:MAX_RULES_SHOWN]
        found = (
            LearnedRule([each["seed"] for each in records], rule, *self._load_models(records[0]))
            for rule, records in most_common
        )
        return [each for each in found if each.rule or each.levels]

    def _load_models(self, record: Summary) -> tuple[list[tuple[int, str | None]], str | None]:
        store = self._stores[record["id"]]
        try:
            if "fixed_program" in what_was_learned(record):
                return [], self._add_program(store.state(record, only="program")["program"])
            stored = store.state(record, only="automata")["automata"] or []
            levels = [(len(each["outputs"]), self._add_diagram(each, record)) for each in stored]
            return levels, None
        except (BadInput, *UNREADABLE) as error:
            self._unreadable += 1
            if self._unreadable <= MAX_WARNINGS:
                cause = str(error).partition("\n")[0]
                more = "; no more of these are named" * (self._unreadable == MAX_WARNINGS)
                log.warning("warning: not drawing record %s: %s%s", record["id"], cause, more)
            return [], None

    def _add_program(self, stored: State | None) -> str | None:
        if stored is None:
            return None
        program = Program.load(stored)
        state = program.state() | {"digits": digits_of(program.space), "fixed": program.is_fixed}
        key = digest(state)
        self.programs[key] = json.loads(json.dumps(state, default=np.ndarray.tolist))
        return key

    def _add_diagram(self, stored: State, record: Summary) -> str | None:
        """Draw a stored automaton if it is new, and return its key; or None if it is too large."""
        space: State = dict(record["space"])
        decoding = decoding_of(record)
        if (key := digest([stored, space, *{decoding} - {SLOTS}])) not in self.diagrams:
            if len(automaton := Automaton(**stored)) > MAX_DRAWN_STATES:
                return None
            self.diagrams[key] = _lay_out(automaton, slotted_space(Space(**space), decoding))
        return key
