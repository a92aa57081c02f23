"""`peano compare`: the difference in DGR between two rows, paired by seed.

A seed gives both rows the same training data, so pairing removes that source of noise.
"""

import re
from collections.abc import Mapping, Sequence

from peanobench.errors import BadInput
from peanobench.reporting.leaderboard.board import ConfigLookup, overall_caveats, poolable
from peanobench.reporting.leaderboard.ranking import (
    SEEDS_TO_RANK,
    BySeed,
    Score,
    mean_score,
    overall_score,
)
from peanobench.reporting.leaderboard.tables import OUTDATED, FlatSettings, Row, Table
from peanobench.reporting.table import printable
from peanobench.reporting.table import table as format_table

HEADER = ("table", "first", "second", "difference", "95% interval", "n", "wins-ties-losses", "", "")
LEGEND = "The difference is the first's DGR less the second's, on the n seeds that both have."
SURVIVORS = "A seed that crashed is left out, which may favour the row that it crashed in."


def compare(first: str, second: str, tables: Sequence[Table], configs: ConfigLookup) -> str:
    """Compare two rows in every table that has both, and overall. Returns the text to print.

    Args:
        first: A method, optionally with a model and settings: "erm/lstm model.hidden=64".
        second: The other row, named in the same way.
        tables: The tables to look in.
        configs: Used to choose among several rows that match a name.
    """
    first_rows, second_rows = (_find_rows(name, tables, configs) for name in (first, second))
    lines: list[Sequence[object]] = [HEADER]
    paired: dict[Table, BySeed] = {}
    unpaired, notes = [], []
    for table in tables:
        one, other = first_rows.get(table), second_rows.get(table)
        rows = [row for row in dict.fromkeys([one, other]) if row]
        notes += [
            f"{table.title}, {row.label}: {'; '.join(row.marks)}." for row in rows if row.marks
        ]
        if one and other and (differences := _differences(one.by_seed, other.by_seed)):
            paired[table] = differences
            cells = _result_cells(mean_score(differences), [*differences.values()], first, second)
            caveats = _caveats({first: one.caveats, second: other.caveats})
            lines.append([table.title, one.label, other.label, *cells, caveats])
        elif one or other:
            lacking = "no seed of both" if one and other else f"no {second if one else first}"
            unpaired.append(f"{table.title} has {lacking}.")
    sides = {first: first_rows, second: second_rows}
    in_all = _caveats({name: overall_caveats([*own.values()]) for name, own in sides.items()})
    if not paired:
        fault = f"{first} and {second} have no task, depth, protocol and seed in common"
        raise BadInput(f"{fault} {in_all}".strip())
    pooled, _ = poolable(list(paired))
    if len(pooled) > 1:
        score = overall_score((table.task, paired[table]) for table in pooled)
        everything = [value for table in pooled for value in paired[table].values()]
        cells = _result_cells(score, everything, first, second)
        lines.append(["overall", first, second, *cells, in_all])
    rows = [*first_rows.values(), *second_rows.values()]
    legend = [LEGEND, *[SURVIVORS] * any(len(row.scored) < len(row.records) for row in rows)]
    return "\n".join(
        [format_table(lines, indent=""), "", *legend, *map(printable, notes + unpaired)]
    )


def _caveats(by_name: Mapping[str, list[str]]) -> str:
    said = [f"{name}: {', '.join(own)}" for name, own in by_name.items() if own]
    return f"({'; '.join(said)})" if said else ""


def _differences(one: BySeed, other: BySeed) -> BySeed:
    return {seed: one[seed] - other[seed] for seed in one if seed in other}


def _result_cells(score: Score, differences: list[float], first: str, second: str) -> list[object]:
    """The columns of `HEADER` from "difference" on."""
    wins, losses = sum(each < 0 for each in differences), sum(each > 0 for each in differences)
    tally = f"{wins}-{len(differences) - wins - losses}-{losses}"
    ends = "{:+.3f} to {:+.3f}".format(*score.interval) if score.interval else "none"
    if score.interval is None or score.n < SEEDS_TO_RANK:
        verdict = f"needs {SEEDS_TO_RANK} seeds"
    elif score.interval[0] <= 0 <= score.interval[1]:
        verdict = "tie"
    else:
        verdict = f"{first if score.mean < 0 else second} is better"
    return [f"{score.mean:+.3f}", ends, score.n, tally, verdict]


def rows_called(name: str, rows: Sequence[Row]) -> list[Row]:
    """Find the rows of a method, or of a method and model, that have any settings in `name`."""
    head, *settings = re.split(r" (?=[\w.]+=)", name)
    return [
        row
        for row in rows
        if name == row.method
        or (
            head in (row.method, f"{row.method}/{row.model}")
            and set(settings) <= _spellings(row.settings)
        )
    ]


def _spellings(settings: FlatSettings) -> set[str]:
    """A text, such as a hash of code, may be named without its quotes."""
    return {
        f"{key}={each}" for key, value in settings.items() for each in (value, value.strip('"'))
    }


def _find_rows(name: str, tables: Sequence[Table], configs: ConfigLookup) -> dict[Table, Row]:
    """The row that `name` refers to, in each table that has one."""
    found = {}
    for table in tables:
        if rows := rows_called(name, table.rows):
            found[table] = rows[0] if len(rows) == 1 else _base_row(name, table, rows, configs)
    if not found:
        known = {each for t in tables for row in t.rows for each in (row.method, row.label)}
        raise BadInput.unknown("row", name, known)
    return found


def _base_row(name: str, table: Table, rows: Sequence[Row], configs: ConfigLookup) -> Row:
    """Choose the row that all the others only add overrides to. Choosing by score would bias."""
    rows = [row for row in rows if OUTDATED not in row.caveats] or rows
    overrides = {row: configs.overrides(row).items() for row in rows}
    base = min(rows, key=lambda row: len(overrides[row]))
    if not all(overrides[base] <= each for each in overrides.values()):
        labels = ", ".join(repr(row.label) for row in rows)
        raise BadInput(f"{name!r} is more than one row of {table.title}\nname one of: {labels}")
    return base
