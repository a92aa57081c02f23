"""Filling in the page's template. Jinja escapes every value, so users' text stays text."""

from jinja2 import Environment, PackageLoader, StrictUndefined

from peanobench.leaderboard import wording
from peanobench.leaderboard.board import Board
from peanobench.leaderboard.curves import LOOKS, OTHER, champions
from peanobench.leaderboard.page import diagrams, plots
from peanobench.leaderboard.page.learned import Gallery
from peanobench.leaderboard.rows import cpu_seconds
from peanobench.leaderboard.sheets import NUMERIC, paradigm_sheet


def as_html(board: Board) -> str:
    environment = Environment(
        loader=PackageLoader(__package__, "."),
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
        "wording": wording,
        "plots": plots,
        "radius": diagrams.RADIUS,
        "anchors": anchors,
        "looks": LOOKS | {"other": OTHER},
        "champions": champions,
        "cpu_seconds": cpu_seconds,
        "numeric": NUMERIC,
        "knowledge": board.knowledge,
    }
    return environment.get_template("page.html").render(
        board=board,
        summary=paradigm_sheet(board),
        gallery=Gallery(board.selection.homes),
    )
