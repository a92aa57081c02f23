"""The figure of `Results.plot`: the risk by level of the rows that a user chooses."""

import io
import logging
import textwrap
from collections.abc import Collection, Sequence
from itertools import cycle
from typing import Any

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from peanobench.errors import BadInput
from peanobench.reporting.leaderboard.board import ConfigLookup
from peanobench.reporting.leaderboard.comparison import rows_called
from peanobench.reporting.leaderboard.figures import RC_PARAMS, draw_risk
from peanobench.reporting.leaderboard.formatting import LineStyle, best_per_paradigm
from peanobench.reporting.leaderboard.tables import Row, Table, build_tables, varying_keys
from peanobench.reporting.table import printable
from peanobench.store.record import Summary

log = logging.getLogger(__name__)

# Okabe and Ito's palette. Seven colours and four dashes give 28 styles.
COLOURS = "#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000"
DASHES = (), (6, 2), (2, 2), (6, 2, 2, 2)
LABEL_WIDTH = 90


class PaperFigure(Figure):
    """It keeps our settings for whenever it is saved, and shows in Jupyter without pyplot."""

    def savefig(self, *arguments: Any, **keywords: Any) -> None:
        with mpl.rc_context(RC_PARAMS):
            super().savefig(*arguments, **keywords)

    def _repr_png_(self) -> bytes:
        self.savefig(file := io.BytesIO(), format="png", dpi=130)
        return file.getvalue()


def rows_figure(
    records: Sequence[Summary],
    own: Collection[str],
    configs: ConfigLookup,
    task: str | None,
    names: Sequence[str] | None,
    depth: int | None,
    axes: Axes | None,
) -> Figure:
    """`own` has the ids of the user's records, which decide the defaults."""
    task = _chosen_task(records, own, task)
    records = [each for each in records if each["task"] == task]
    tables = build_tables(records, configs.no_effect)
    names = [names] if isinstance(names, str) else names
    depth = _chosen_depth(tables, own, names or (), depth)
    chosen = _chosen_rows([each for each in tables if each.depth == depth], own, names)
    for row in (each for each in chosen if not each.scored):
        log.warning("warning: %s is not drawn: %s", row.label, row.note)
    if not (chosen := {row: table for row, table in chosen.items() if row.scored}):
        raise BadInput(f"none of these rows of {task} has a score")
    labels = [_label(row, table, list(chosen.values())) for row, table in chosen.items()]
    styles = (LineStyle(*each) for each in zip(cycle(COLOURS), cycle(DASHES)))
    with mpl.rc_context(RC_PARAMS):
        if is_new := axes is None:
            height = 2.7 + 0.15 * sum(1 + label.count("\n") for label in labels)
            axes = PaperFigure(figsize=(5.5, height), layout="constrained").subplots()
        horizon = max(table.horizon for table in chosen.values())
        lines = draw_risk(axes, list(zip(chosen, labels, styles, strict=False)), depth, horizon)
        axes.set_title(printable(f"{task}, depth {depth}"))
        figure = axes.get_figure(root=True)
        assert figure is not None
        style: dict[str, Any] = {"fontsize": 7, "frameon": False, "handlelength": 4}
        if is_new:
            figure.legend(lines, labels, loc="outside lower center", **style)
        else:
            axes.legend(lines, labels, **style)
    return figure


def _chosen_task(records: Sequence[Summary], own: Collection[str], task: str | None) -> str:
    tasks = {each["task"] for each in records}
    if task is not None and task not in tasks:
        raise BadInput.unknown("task", task, tasks)
    candidates = (
        {task} if task else {each["task"] for each in records if each["id"] in own} or tasks
    )
    if len(candidates) != 1:
        raise BadInput(
            f"say which task to plot: {', '.join(sorted(candidates)) or 'there is none'}"
        )
    return candidates.pop()


def _chosen_depth(
    tables: Sequence[Table], own: Collection[str], names: Sequence[str], depth: int | None
) -> int:
    """Of the depths that have every named row, prefer one with records of the user's."""
    depths = {table.depth for table in tables}
    found = {f"task {tables[0].task}": depths}
    for name in names:
        if not (with_it := {each.depth for each in tables if rows_called(name, each.rows)}):
            raise BadInput.unknown("row", name, {row.label for each in tables for row in each.rows})
        found[name] = with_it
    if not (shared := set.intersection(depths if depth is None else {depth}, *found.values())):
        where = "; ".join(f"{name} has {sorted(each)}" for name, each in found.items())
        raise BadInput(f"a figure shows one depth, and of the depths, {where}")
    ours = {t.depth for t in tables for r in t.rows if any(each["id"] in own for each in r.records)}
    return max(shared & ours or shared)


def _chosen_rows(
    tables: Sequence[Table], own: Collection[str], names: Sequence[str] | None
) -> dict[Row, Table]:
    table_of = {row: table for table in tables for row in table.rows}
    if names is None:
        rows = [row for row in table_of if any(each["id"] in own for each in row.records)]
        return {
            row: table_of[row] for row in rows + [r for t in tables for r in best_per_paradigm(t)]
        }
    return {row: table_of[row] for name in names for row in rows_called(name, list(table_of))}


def _label(row: Row, table: Table, tables: Sequence[Table]) -> str:
    """Rows of different protocols can share a figure, and each then says what is its own."""
    keys = varying_keys([each.protocol for each in tables])
    protocol = [f"{key}={table.protocol[key]}" for key in keys if key in table.protocol]
    notes = ", ".join([f"n={len(row.scored)}", *row.marks, *protocol])
    return textwrap.fill(printable(f"{row.label} ({notes})"), LABEL_WIDTH)
