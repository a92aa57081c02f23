"""The leaderboard as titled grids of text, for the formats that have nothing else."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from statistics import median

from peanobench.leaderboard import wording
from peanobench.leaderboard.board import Board
from peanobench.leaderboard.knowledge import Knowledge
from peanobench.leaderboard.standings import Standing, by_paradigm
from peanobench.leaderboard.tables import Table

SCORE = ("DGR", "95% interval", "n")
NUMERIC = {*SCORE, "rank", "rows", "median", "examples", "memory", "steps", "CPU s"}
PROSE = {"note", "priors", "rows with them"}


@dataclass(frozen=True)
class Sheet:
    title: str
    legend: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    footnotes: Sequence[str] = ()


def sheets_of(board: Board) -> Iterator[Sheet]:
    for table in board.tables:
        ranking = _ranking(table.title, table.description, table.rows)
        yield replace(ranking, footnotes=_absences(table))
        yield _given(table, board.knowledge)
    if board.overall:
        yield _ranking("Overall", wording.OVERALL, board.overall)
    if (summary := paradigm_sheet(board)).rows:
        yield summary
    if (priors := _priors(board)).rows:
        yield priors


def paradigm_sheet(board: Board) -> Sheet:
    rankings: list[tuple[str, Sequence[Standing]]] = [("overall", board.overall)]
    rankings += [(table.title, table.rows) for table in board.tables]
    rows = []
    for title, lines in rankings:
        for paradigm, group in by_paradigm(lines).items():
            best, middle = group[0], median(line.score.mean for line in group if line.score)
            figures = *wording.figures(best.score), str(len(group)), wording.risk(middle)
            rows.append([title, paradigm, best.label, wording.rank(best), *figures])
    header = "table", "paradigm", "best row", "rank", *SCORE, "rows", "median"
    return Sheet("By paradigm", wording.BY_PARADIGM, header, rows)


def _ranking(title: str, legend: str, lines: Sequence[Standing]) -> Sheet:
    rows = [
        [wording.rank(line), line.label, line.paradigm, *wording.figures(line.score), line.note]
        for line in lines
    ]
    return Sheet(title, legend, ("rank", "row", "paradigm", *SCORE, "note"), rows)


def _absences(table: Table) -> list[str]:
    labels = defaultdict(list)
    for line in table.absent:
        labels[line.note].append(line.label)
    return [f"No score for {', '.join(names)}: {reason}." for reason, names in labels.items()]


def _given(table: Table, knowledge: Knowledge) -> Sheet:
    rows = [
        [
            row.label,
            wording.amount(row.examples),
            wording.yes_or_no(knowledge.given(row)["level"]),
            wording.amount(row.memory),
            wording.yes_or_no(row.tuned),
            wording.amount(row.steps),
            wording.amount(row.cpu_seconds, 1),
        ]
        for row in table.rows
    ]
    header = "row", "examples", "told the level", "memory", "tuned", "steps", "CPU s"
    return Sheet(f"{table.title}: what each row was given, and its cost", "", header, rows)


def _priors(board: Board) -> Sheet:
    holders: dict[str, set[str]] = defaultdict(set)
    for table in board.tables:
        for row in table.rows:
            for prior in board.knowledge.given(row)["priors"]:
                holders[prior].add(f"{row.method}/{row.model}")
    rows = [[prior, ", ".join(sorted(names))] for prior, names in holders.items()]
    return Sheet(
        "Priors", "What is built in, besides the data.", ("priors", "rows with them"), rows
    )


def preamble(board: Board) -> list[str]:
    return [wording.HOW_TO_READ, wording.GIVEN, *board.notes]
