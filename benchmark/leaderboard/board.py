"""The whole leaderboard: its tables, the overall ranking, and why anything is not there."""

import logging
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from peanobench.leaderboard.knowledge import Knowledge
from peanobench.leaderboard.overall import Entrant, entrants_of
from peanobench.leaderboard.selection import Selection
from peanobench.leaderboard.standings import Standing, varying
from peanobench.leaderboard.tables import Table, tables_of
from peanobench.leaderboard.wording import NOT_RUN, PLANNED
from peanobench.store.record import Cell

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Board:
    """`overall` is over `pooled`, and is empty unless those are at least two."""

    tables: list[Table]
    pooled: list[Table]
    overall: list[Entrant]
    notes: list[str]
    selection: Selection
    knowledge: Knowledge


def board_of(selection: Selection, knowledge: Knowledge) -> Board:
    tables = tables_of(selection.records)
    pooled, refusals = poolable(tables)
    overall = entrants_of(pooled, knowledge) if len(pooled) > 1 else []
    planned: dict[tuple[str, int], list[Cell]] = defaultdict(list)
    for cell in selection.missing:
        planned[cell["task"], cell["depth"]].append(cell)
    for table in tables:
        expected = overall if table in pooled else []
        _explain_absences(table, expected, planned[table.task, table.depth], knowledge)
    notes = [*refusals, *_notes(selection, tables, overall)]
    return Board(tables, pooled, overall, notes, selection, knowledge)


def poolable(tables: Sequence[Table]) -> tuple[list[Table], list[str]]:
    """The tables of the tasks that have one protocol, and the refusal for each other task."""
    by_task: dict[str, list[Table]] = defaultdict(list)
    for table in tables:
        by_task[table.task].append(table)
    pooled, refusals = [], []
    for task, own in by_task.items():
        if keys := varying([table.protocol for table in own]):
            refusals.append(
                f"The records of {task} differ in {', '.join(keys)}, so they are not pooled: each "
                "protocol has its own table, and none counts overall. Choose one with --where."
            )
            log.warning("warning: %s", refusals[-1])
        else:
            pooled += own
    return pooled, refusals


def _explain_absences(
    table: Table, entrants: Sequence[Entrant], planned: Sequence[Cell], knowledge: Knowledge
) -> None:
    present = {(row.method, row.model) for row in table.rows}
    awaited = {(cell["method"], cell["model"]) for cell in planned}
    for entrant in entrants:
        if table not in entrant.rows:
            method, model = entrant.method, entrant.model
            its = {pair for pair in awaited if pair[0] == method and model in (None, pair[1])}
            reason = PLANNED if its else knowledge.misfit(table, method, model) or NOT_RUN
            entrant.gaps[table], present = reason, present | its
            table.absent.append(_empty(entrant.label, entrant.paradigm, reason))
    for method, model in sorted(awaited - present):
        table.absent.append(_empty(f"{method}/{model}", knowledge.paradigm(method), PLANNED))


def _empty(label: str, paradigm: str, reason: str) -> Standing:
    return Standing(label=label, paradigm=paradigm, score=None, remarks=[reason])


def _notes(selection: Selection, tables: list[Table], overall: list[Entrant]) -> Iterator[str]:
    if selection.where:
        yield f"Only records with {' '.join(selection.where)}."
    if selection.missing:
        yield f"Planned cells with no record yet: {len(selection.missing):,}. See peano status."
    if len(tables) == 1:
        yield "There is one table, so its ranking is also the overall one."
    if overall and not any(entrant.score for entrant in overall):
        yield "No row is in every table, so none is ranked overall. Choose tables with --where."
