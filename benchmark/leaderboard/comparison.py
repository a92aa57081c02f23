"""The difference between two rows, seed by seed. A seed gives both the same training data."""

import re
from collections.abc import Sequence

from peanobench.errors import BadInput, unknown
from peanobench.leaderboard.board import poolable
from peanobench.leaderboard.knowledge import Knowledge
from peanobench.leaderboard.rows import Row
from peanobench.leaderboard.scores import SEEDS_TO_RANK, BySeed, Score, overall_score, score_of
from peanobench.leaderboard.tables import Table
from peanobench.reporting.table import printable
from peanobench.reporting.table import table as grid

HEADER = ("table", "first", "second", "difference", "95% interval", "n", "wins-ties-losses", "")
LEGEND = "The difference is the first's DGR less the second's, on the n seeds that both have."


def compare(first: str, second: str, tables: Sequence[Table], knowledge: Knowledge) -> str:
    ones, others = (_rows_named(name, tables, knowledge) for name in (first, second))
    lines: list[Sequence[object]] = [HEADER]
    paired: dict[Table, BySeed] = {}
    unpaired = []
    for table in tables:
        one, other = ones.get(table), others.get(table)
        if one and other and (differences := _differences(one.by_seed, other.by_seed)):
            paired[table] = differences
            figures = _figures(score_of(differences), [*differences.values()], first, second)
            lines.append([table.title, one.label, other.label, *figures])
        elif one or other:
            lacking = "no seed of both" if one and other else f"no {second if one else first}"
            unpaired.append(printable(f"{table.title} has {lacking}."))
    if not paired:
        raise BadInput(f"{first} and {second} have no task, depth, protocol and seed in common")
    pooled, _ = poolable(list(paired))
    if len(pooled) > 1:
        score = overall_score((table.task, paired[table]) for table in pooled)
        everything = [value for table in pooled for value in paired[table].values()]
        lines.append(["overall", first, second, *_figures(score, everything, first, second)])
    return "\n".join([grid(lines, indent=""), "", LEGEND, *unpaired])


def _differences(one: BySeed, other: BySeed) -> BySeed:
    return {seed: one[seed] - other[seed] for seed in one if seed in other}


def _figures(score: Score, differences: list[float], first: str, second: str) -> list[object]:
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


def _rows_named(name: str, tables: Sequence[Table], knowledge: Knowledge) -> dict[Table, Row]:
    """`name` is a method, perhaps with a model and settings: erm/lstm model.hidden=64."""
    head, *settings = re.split(r" (?=[\w.]+=)", name)
    found = {}
    for table in tables:
        rows = [
            row
            for row in table.rows
            if head in (row.method, f"{row.method}/{row.model}")
            if set(settings) <= {f"{key}={value}" for key, value in row.settings.items()}
        ]
        if rows:
            found[table] = rows[0] if len(rows) == 1 else _plainest(name, table, rows, knowledge)
    if not found:
        known = {each for t in tables for row in t.rows for each in (row.method, row.label)}
        raise unknown("row", name, known)
    return found


def _plainest(name: str, table: Table, rows: Sequence[Row], knowledge: Knowledge) -> Row:
    """Of several, the one that the others only add overrides to. Never the one that scores best."""
    overrides = {row: knowledge.overrides(row).items() for row in rows}
    plainest = min(rows, key=lambda row: len(overrides[row]))
    if not all(overrides[plainest] <= each for each in overrides.values()):
        labels = ", ".join(repr(row.label) for row in rows)
        raise BadInput(f"{name!r} is more than one row of {table.title}\nname one of: {labels}")
    return plainest
