"""Figures for papers, as PDF."""

import io
import re
from collections.abc import Iterator, Sequence
from typing import Any

import matplotlib as mpl
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from peanobench.leaderboard import wording
from peanobench.leaderboard.board import Board
from peanobench.leaderboard.curves import (
    LOOKS,
    OTHER,
    champions,
    level_ticks,
    mean_curve,
    seed_curves,
)
from peanobench.leaderboard.standings import Standing
from peanobench.leaderboard.tables import Table
from peanobench.reporting.table import printable
from peanobench.utils import digest

MOST_RANKED, LONGEST_LABEL = 40, 45
STYLE: dict[Any, Any] = {
    # Publishers refuse the default, Type 3.
    "pdf.fonttype": 42,
    "text.parse_math": False,
    "text.usetex": False,
    "font.size": 8,
    "axes.spines.top": False,
    "axes.spines.right": False,
}


def figures_of(board: Board) -> Iterator[tuple[str, bytes]]:
    """Each with the name of its file."""
    with mpl.rc_context(STYLE):
        for table in filter(champions, board.tables):
            yield f"risk-{_file_name(table)}.pdf", _pdf(_risk_by_level(table))
        if board.overall:
            yield "ranking.pdf", _pdf(_ranking("Overall", board.overall))
        elif len(board.tables) == 1:
            yield "ranking.pdf", _pdf(_ranking(board.tables[0].title, board.tables[0].rows))


def risk_picture(table: Table) -> bytes:
    """As PNG, for where a PDF cannot be shown."""
    with mpl.rc_context(STYLE):
        _risk_by_level(table).savefig(file := io.BytesIO(), format="png", dpi=160)
    return file.getvalue()


def _file_name(table: Table) -> str:
    """Safe on any system, and with a hash wherever that could make two alike."""
    safe = re.sub(r"[^a-z0-9_]+", "-", table.variant.lower())[:60].strip("-")
    mark = "" if safe == table.variant else f"-{digest(table.variant)[:6]}"
    return f"{safe}{mark}-depth{table.depth}"


def _risk_by_level(table: Table) -> Figure:
    figure = Figure(figsize=(5.5, 3.3))
    axes = figure.add_axes((0.09, 0.29, 0.88, 0.62))
    axes.axvspan(1, table.depth, color="#eeeeee", linewidth=0)
    for row in champions(table):
        (colour, dashes), curves = LOOKS[row.paradigm], seed_curves(row)
        axes.add_collection(LineCollection(curves, colors=colour, linewidths=0.5, alpha=0.35))
        label = printable(f"{row.paradigm}: {row.label[:LONGEST_LABEL]} (n={len(curves)})")
        axes.plot(*zip(*mean_curve(curves), strict=True), color=colour, dashes=dashes, label=label)
    ticks = level_ticks(table.horizon)
    axes.set(xscale="log", xlim=(1, table.horizon), ylim=(-0.02, 1.02), ylabel="risk")
    axes.set_xticks(ticks, list(map(str, ticks)))
    axes.minorticks_off()
    axes.set_xlabel("level (the shaded ones are trained on; thin lines are seeds)")
    axes.set_title(printable(table.title), y=1)
    figure.legend(loc="lower center", ncols=2, fontsize=7, frameon=False, handlelength=4)
    return figure


def _ranking(title: str, lines: Sequence[Standing]) -> Figure:
    scored = [(line, line.score) for line in lines if line.score][:MOST_RANKED]
    figure = Figure(figsize=(5.5, 0.9 + 0.2 * len(scored)), layout="constrained")
    axes = figure.subplots()
    for place, (line, score) in enumerate(scored):
        colour = LOOKS.get(line.paradigm, OTHER).colour
        axes.plot(score.mean, place, "o", color=colour, markersize=4)
        if score.interval:
            axes.plot(score.interval, [place, place], color=colour)
    labels = [
        printable(
            f"{wording.rank(line)}  {line.label[:LONGEST_LABEL]} ({line.paradigm}, n={score.n})"
        )
        for line, score in scored
    ]
    axes.set_yticks(range(len(scored)), labels)
    axes.set(xlim=(-0.02, 1.02), ylim=(len(scored), -1), title=printable(title))
    axes.set_xlabel("DGR, with its 95% interval over seeds")
    return figure


def _pdf(figure: Figure) -> bytes:
    figure.savefig(file := io.BytesIO(), format="pdf", metadata={"CreationDate": None})
    return file.getvalue()
