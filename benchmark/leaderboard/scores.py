"""Means over seeds, their intervals, and the ranks that follow from those."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from math import fsum
from statistics import fmean

from peanobench.metrics.bootstrap import interval_of_sum

SEEDS_TO_RANK = 5
# Rounding errors must not break a tie.
DIGITS = 12

BySeed = Mapping[int, float]


@dataclass(frozen=True)
class Score:
    """Over several tables, `n` is the fewest seeds that any of them has."""

    mean: float
    interval: tuple[float, float] | None
    n: int


def score_of(by_seed: BySeed) -> Score:
    return overall_score([("", by_seed)])


def overall_score(cells: Iterable[tuple[str, BySeed]]) -> Score:
    """From each table's task and scores. Tasks weigh the same, however many depths they have.

    A seed has the same data at every depth, so it is resampled with all its depths together.
    """
    tasks: dict[str, list[BySeed]] = defaultdict(list)
    for task, by_seed in cells:
        tasks[task].append(by_seed)
    strata = []
    for depths in tasks.values():
        weight = 1 / (len(tasks) * len(depths))
        for seeds, group in groupby(sorted(depths, key=sorted), key=sorted):
            alike = list(group)
            strata.append([weight * fsum(each[seed] for each in alike) for seed in seeds])
    ends = interval_of_sum(strata)
    return Score(
        round(fsum(map(fmean, strata)), DIGITS),
        ends and (round(ends[0], DIGITS), round(ends[1], DIGITS)),
        min(map(len, strata)),
    )


@dataclass(frozen=True)
class Rank:
    place: int
    tied: bool

    def __str__(self) -> str:
        return f"={self.place}" if self.tied else str(self.place)


def ranks_of(scores: Sequence[Score]) -> list[Rank]:
    """For scores in order of their means.

    One shares the rank of those before it if its interval meets that of their first.
    """
    groups: list[list[Score]] = []
    for index, score in enumerate(scores):
        if groups and (_meet(groups[-1][0], score) or score.mean == scores[index - 1].mean):
            groups[-1].append(score)
        else:
            groups.append([score])
    ranks: list[Rank] = []
    for group in groups:
        ranks += [Rank(len(ranks) + 1, len(group) > 1)] * len(group)
    return ranks


def _meet(better: Score, worse: Score) -> bool:
    if better.interval is None or worse.interval is None:
        return True
    return worse.interval[0] <= better.interval[1]
