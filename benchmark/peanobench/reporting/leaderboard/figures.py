"""Figures for papers, drawn with Matplotlib. That is slow to import, so import this module late."""

import io
import re
from collections.abc import Iterator, Sequence
from typing import Any

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from peanobench.config.schema import PLAIN
from peanobench.reporting.leaderboard.board import Leaderboard
from peanobench.reporting.leaderboard.formatting import (
    OTHER_STYLE,
    PARADIGM_STYLES,
    LineStyle,
    best_per_paradigm,
    format_rank,
    level_ticks,
    mean_curve,
    seed_curves,
)
from peanobench.reporting.leaderboard.ranking import Entry
from peanobench.reporting.leaderboard.tables import Row, Table
from peanobench.reporting.table import printable
from peanobench.utils import digest

MAX_ENTRIES, MAX_LABEL = 40, 45
RC_PARAMS: dict[Any, Any] = {
    # TrueType: publishers refuse the default, Type 3 fonts.
    "pdf.fonttype": 42,
    "text.parse_math": False,
    "text.usetex": False,
    "font.size": 8,
    "axes.spines.top": False,
    "axes.spines.right": False,
}


def pdf_figures(board: Leaderboard) -> Iterator[tuple[str, bytes]]:
    """Yield (file name, content): each table's risk by level, and the overall ranking."""
    with mpl.rc_context(RC_PARAMS):
        for table in filter(best_per_paradigm, board.tables):
            yield f"risk-{_file_name(table)}.pdf", _to_pdf(_plot_risk(table))
        if board.overall:
            yield "ranking.pdf", _to_pdf(_plot_ranking("Overall", board.overall))
        elif len(board.tables) == 1:
            (table,) = board.tables
            yield "ranking.pdf", _to_pdf(_plot_ranking(table.title, table.rows))


def risk_png(table: Table) -> bytes:
    """Plot a table's risk by level as a PNG, for pages that cannot show a PDF."""
    with mpl.rc_context(RC_PARAMS):
        _plot_risk(table).savefig(file := io.BytesIO(), format="png", dpi=160)
    return file.getvalue()


def _file_name(table: Table) -> str:
    """A name that any file system allows. If characters were replaced, a hash keeps it unique."""
    safe = re.sub(r"[^a-z0-9_]+", "-", table.variant.lower())[:60].strip("-")
    suffix = "" if safe == table.variant else f"-{digest(table.variant)[:6]}"
    return f"{safe}{suffix}-depth{table.depth}"


def _plot_risk(table: Table) -> Figure:
    """Plot risk against level for the best row of each paradigm, with a thin line per seed."""
    # Labels with caveats are too long for two columns, and one column needs more room.
    columns, bottom = (1, 0.36) if any(r.caveats for r in best_per_paradigm(table)) else (2, 0.29)
    figure = Figure(figsize=(5.5, 3.3))
    axes = figure.add_axes((0.09, bottom, 0.88, round(0.91 - bottom, 2)))
    curves = [
        (row, printable(f"{row.paradigm}: {_label(row)} (n={len(row.scored)})"), style)
        for row in best_per_paradigm(table)
        for style in [PARADIGM_STYLES[row.paradigm]]
    ]
    draw_risk(axes, curves, table.depth, table.horizon)
    axes.set_title(printable(table.title), y=1)
    figure.legend(loc="lower center", ncols=columns, fontsize=7, frameon=False, handlelength=4)
    return figure


def draw_risk(
    axes: Axes, rows: Sequence[tuple[Row, str, LineStyle]], depth: int, horizon: int
) -> list[Line2D]:
    """Draw each row with its label and style. Returns the lines of their means."""
    axes.axvspan(1, depth, color="#eeeeee", linewidth=0)
    lines = []
    for row, label, (colour, dashes) in rows:
        curves = seed_curves(row)
        axes.add_collection(LineCollection(curves, colors=colour, linewidths=0.5, alpha=0.35))
        means = zip(*mean_curve(curves), strict=True)
        lines += axes.plot(*means, color=colour, dashes=dashes, label=label)
    ticks = level_ticks(horizon)
    axes.set(xscale="log", xlim=(1, horizon), ylim=(-0.02, 1.02), ylabel="risk")
    axes.set_xticks(ticks, list(map(str, ticks)))
    axes.minorticks_off()
    axes.set_xlabel("level (the shaded ones are trained on; thin lines are seeds)")
    return lines


def _label(entry: Entry) -> str:
    marks = entry.caveats + [entry.track] * (entry.track != PLAIN)
    return ", ".join([entry.label[:MAX_LABEL], *marks])


def _plot_ranking(title: str, entries: Sequence[Entry]) -> Figure:
    """Plot each entry's score and interval, with the best at the top."""
    scored = [(entry, entry.score) for entry in entries if entry.score][:MAX_ENTRIES]
    figure = Figure(figsize=(5.5, 0.9 + 0.2 * len(scored)), layout="constrained")
    axes = figure.subplots()
    for y, (entry, score) in enumerate(scored):
        colour = PARADIGM_STYLES.get(entry.paradigm, OTHER_STYLE).colour
        axes.plot(score.mean, y, "o", color=colour, markersize=4)
        if score.interval:
            axes.plot(score.interval, [y, y], color=colour)
    labels = [
        printable(f"{format_rank(entry)}  {_label(entry)} ({entry.paradigm}, n={score.n})")
        for entry, score in scored
    ]
    axes.set_yticks(range(len(scored)), labels)
    axes.set(xlim=(-0.02, 1.02), ylim=(len(scored), -1), title=printable(title))
    axes.set_xlabel("DGR, with its 95% interval over seeds")
    return figure


def _to_pdf(figure: Figure) -> bytes:
    # Without a date, the same records always give the same bytes.
    figure.savefig(file := io.BytesIO(), format="pdf", metadata={"CreationDate": None})
    return file.getvalue()
