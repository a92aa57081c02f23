"""What the page's and the papers' plots of risk by level have in common."""

from collections import defaultdict
from statistics import fmean
from typing import NamedTuple

from peanobench.leaderboard.rows import Row
from peanobench.leaderboard.standings import by_paradigm
from peanobench.leaderboard.tables import Table


class Look(NamedTuple):
    colour: str
    dashes: tuple[int, ...]


# Okabe and Ito's colours, which the colour-blind can tell apart. The dashes differ too.
LOOKS = {
    "invariance": Look("#D55E00", (8, 3)),
    "lifelong": Look("#009E73", (2, 2)),
    "prospective": Look("#CC79A7", (8, 2, 2, 2)),
    "inductive": Look("#0072B2", ()),
}
OTHER = Look("#555555", (4, 4))


def champions(table: Table) -> list[Row]:
    """The best row of each paradigm."""
    return [rows[0] for rows in by_paradigm(table.rows).values()]


def seed_curves(row: Row) -> list[list[tuple[int, float]]]:
    return [sorted(item for item in each["risk"].items() if item[0] > 0) for each in row.scored]


def mean_curve(curves: list[list[tuple[int, float]]]) -> list[tuple[int, float]]:
    risks = defaultdict(list)
    for curve in curves:
        for level, risk in curve:
            risks[level].append(risk)
    return [(level, fmean(risks[level])) for level in sorted(risks)]


def level_ticks(horizon: int) -> list[int]:
    """For a logarithmic axis."""
    rounds = (step * 10**power for power in range(len(str(horizon))) for step in (1, 2, 5))
    return [*(level for level in rounds if level * 1.3 <= horizon), horizon]
