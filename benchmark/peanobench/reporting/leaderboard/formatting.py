"""What the output formats share: captions, number formats, tables of strings, and plot styles."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from statistics import fmean, median
from typing import NamedTuple

from peanobench.reporting.leaderboard.board import NOT_RUN, PLANNED, ConfigLookup, Leaderboard
from peanobench.reporting.leaderboard.ranking import Entry, Score, group_by_paradigm
from peanobench.reporting.leaderboard.tables import Row, Table

EMPTY = "-"
MAX_NOTED_ROWS = 3
HOW_TO_READ = (
    "DGR is the mean risk on the levels above the depth, and lower is better. Its 95% interval "
    "comes from resampling the n seeds. Rows share a rank (=) where their intervals meet that of "
    "the best of them."
)
OVERALL_LEGEND = (
    "The mean over tasks, each averaged over its depths. A row is a method with the same overrides "
    "on every task, and with each task's default model unless it names one. Its n is its fewest "
    "seeds in any table."
)
PARADIGM_LEGEND = "Each paradigm's best row, and the median DGR of all its rows."
RESOURCES_LEGEND = (
    "Examples are those for training, memory those kept for replay, and a row is tuned if a search "
    "chose its settings. Steps of base models and CPU seconds are means for one seed."
)

SCORE_COLUMNS = ("DGR", "95% interval", "n")
ACCURACY_COLUMNS = ("accuracy", "best")
# Numeric columns are aligned right, and prose columns may wrap.
NUMERIC_COLUMNS = {
    *(*SCORE_COLUMNS, *ACCURACY_COLUMNS),
    *("rank", "rows", "median", "examples", "memory", "steps", "CPU s"),
}
PROSE_COLUMNS = {"note", "priors", "rows with them"}


# Single values.


def format_risk(value: float | None) -> str:
    if value is None:
        return EMPTY
    # Rounded to 0.000, this would look like a tie with a true 0.
    return "<0.001" if 0 < value < 0.0005 else f"{value:.3f}"


def format_number(value: float | None, digits: int = 0) -> str:
    return EMPTY if value is None else f"{value:,.{digits}f}"


def format_flag(value: bool | None) -> str:
    return {True: "yes", False: "no", None: "not declared"}[value]


def format_rank(entry: Entry) -> str:
    return str(entry.rank or EMPTY)


def format_score(score: Score | None) -> list[str]:
    """The cells of `SCORE_COLUMNS`: the mean, the interval and n."""
    if score is None:
        return [EMPTY, EMPTY, "0"]
    ends = " to ".join(map(format_risk, score.interval)) if score.interval else "none"
    return [format_risk(score.mean), ends, str(score.n)]


def format_accuracy(row: Row) -> list[str]:
    """The cells of `ACCURACY_COLUMNS`."""
    return [format_number(each, 3) for each in (row.token_accuracy, row.best_token_accuracy)]


def short_reason(reason: str) -> str:
    """Shorten the reason for a missing score, so that it fits in a table cell."""
    return reason if reason in (PLANNED, NOT_RUN) else "does not fit"


# Tables of strings.


@dataclass(frozen=True)
class TextTable:
    """A table whose cells are formatted, but not yet escaped for any output format."""

    title: str
    legend: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    footnotes: Sequence[str] = ()


def introduction(board: Leaderboard) -> list[str]:
    """The paragraphs that explain the tables."""
    return [HOW_TO_READ, RESOURCES_LEGEND, *board.notes]


def text_tables(board: Leaderboard) -> Iterator[TextTable]:
    """Yield each table's ranking and resources, and then the summaries across tables."""
    for table in board.tables:
        ranking = _ranking_table(table.title, table.description, table.rows)
        if table.has_token_accuracy:
            ranking = _with_accuracy(ranking, table.rows)
        yield replace(ranking, footnotes=_absence_footnotes(table))
        yield _resources_table(table, board.configs)
    if board.overall:
        yield _ranking_table("Overall", OVERALL_LEGEND, board.overall)
    if (summary := paradigm_table(board)).rows:
        yield summary
    if (priors := _priors_table(board)).rows:
        yield priors


def paradigm_table(board: Leaderboard) -> TextTable:
    """Each paradigm's best row and median score, overall and in each table."""
    rankings: list[tuple[str, Sequence[Entry]]] = [("overall", board.overall)]
    rankings += [(table.title, table.rows) for table in board.tables]
    rows = []
    for title, entries in rankings:
        for paradigm, group in group_by_paradigm(entries).items():
            best, middle = group[0], median(entry.score.mean for entry in group if entry.score)
            cells = *format_score(best.score), str(len(group)), format_risk(middle)
            rows.append([title, paradigm, best.label, format_rank(best), *cells, _note(group)])
    header = ["table", "paradigm", "best row", "rank", *SCORE_COLUMNS, "rows", "median", "note"]
    if not any(row[-1] for row in rows):
        header, rows = header[:-1], [row[:-1] for row in rows]
    return TextTable("By paradigm", PARADIGM_LEGEND, header, rows)


def _note(group: Sequence[Entry]) -> str:
    """Give the caveats of a paradigm's best row, and then those of the others in its median."""
    others = (f"{each.label}: {', '.join(each.caveats)}" for each in group[1:] if each.caveats)
    return "; ".join([*group[0].caveats, *islice(others, MAX_NOTED_ROWS)])


def _ranking_table(title: str, legend: str, entries: Sequence[Entry]) -> TextTable:
    rows = [
        [format_rank(entry), entry.label, entry.paradigm, *format_score(entry.score), entry.note]
        for entry in entries
    ]
    return TextTable(title, legend, ("rank", "row", "paradigm", *SCORE_COLUMNS, "note"), rows)


def _with_accuracy(ranking: TextTable, rows: Sequence[Row]) -> TextTable:
    """Its columns go before the last, which is the note."""
    added = [ACCURACY_COLUMNS, *map(format_accuracy, rows)]
    lines = zip([ranking.header, *ranking.rows], added, strict=True)
    header, *cells = ([*line[:-1], *more, line[-1]] for line, more in lines)
    return replace(ranking, header=header, rows=cells)


def _absence_footnotes(table: Table) -> list[str]:
    labels = defaultdict(list)
    for entry in table.absent:
        labels[entry.note].append(entry.label)
    return [f"No score for {', '.join(names)}: {reason}." for reason, names in labels.items()]


def _resources_table(table: Table, configs: ConfigLookup) -> TextTable:
    rows = [
        [
            row.label,
            format_number(row.examples),
            format_flag(configs.given(row)["level"]),
            format_number(row.memory),
            format_flag(row.tuned),
            format_number(row.steps),
            format_number(row.cpu_seconds, 1),
        ]
        for row in table.rows
    ]
    header = "row", "examples", "told the level", "memory", "tuned", "steps", "CPU s"
    return TextTable(f"{table.title}: what each row was given, and its cost", "", header, rows)


def _priors_table(board: Leaderboard) -> TextTable:
    rows_with: dict[str, set[str]] = defaultdict(set)
    for table in board.tables:
        for row in table.rows:
            for prior in board.configs.given(row)["priors"]:
                rows_with[prior].add(f"{row.method}/{row.model}")
    rows = [[prior, ", ".join(sorted(names))] for prior, names in rows_with.items()]
    return TextTable(
        "Priors", "What is built in, besides the data.", ("priors", "rows with them"), rows
    )


# Plots of risk by level.

Curve = list[tuple[int, float]]
"""(level, risk) points, in order of level."""


class LineStyle(NamedTuple):
    colour: str
    dashes: tuple[int, ...]


# From Okabe and Ito's palette, which colour-blind readers can tell apart. The dashes differ too.
PARADIGM_STYLES = {
    "invariance": LineStyle("#D55E00", (8, 3)),
    "lifelong": LineStyle("#009E73", (2, 2)),
    "prospective": LineStyle("#CC79A7", (8, 2, 2, 2)),
    "inductive": LineStyle("#0072B2", ()),
}
OTHER_STYLE = LineStyle("#555555", (4, 4))


def best_per_paradigm(table: Table) -> list[Row]:
    return [rows[0] for rows in group_by_paradigm(table.rows).values()]


def seed_curves(row: Row) -> list[Curve]:
    return [sorted(item for item in each["risk"].items() if item[0] > 0) for each in row.scored]


def mean_curve(curves: list[Curve]) -> Curve:
    risks = defaultdict(list)
    for curve in curves:
        for level, risk in curve:
            risks[level].append(risk)
    return [(level, fmean(risks[level])) for level in sorted(risks)]


def level_ticks(horizon: int) -> list[int]:
    """Ticks for a logarithmic axis: 1, 2, 5, 10, ..., and the horizon, with room for its label."""
    ticks = (step * 10**power for power in range(len(str(horizon))) for step in (1, 2, 5))
    return [*(level for level in ticks if level * 1.3 <= horizon), horizon]
