"""Scores with confidence intervals, and the ranks that follow from them. Lower is better."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from math import fsum
from statistics import fmean
from typing import TypeVar

from peanobench.config.schema import INDUCTIVE, PARADIGMS, PLAIN, REFERENCE
from peanobench.metrics.stats import bootstrap_interval

SEEDS_TO_RANK = 5
# Scores are rounded to this many digits, so that floating-point error cannot break a tie.
DIGITS = 12

BySeed = Mapping[int, float]


@dataclass(frozen=True)
class Score:
    """A mean over seeds.

    Attributes:
        mean: The mean.
        interval: Its 95% bootstrap interval, or None with only one seed.
        n: The number of seeds. Over several tables, it is the fewest that any of them has.
    """

    mean: float
    interval: tuple[float, float] | None
    n: int


def mean_score(by_seed: BySeed) -> Score:
    """The score of one row of one table."""
    return overall_score([("", by_seed)])


def overall_score(results: Iterable[tuple[str, BySeed]]) -> Score:
    """Average over tables, so that every task has the same weight however many depths it has.

    A seed has the same data at every depth, so the bootstrap resamples all its depths together.

    Args:
        results: For each table, the name of its task and the value of each seed.
    """
    tasks: dict[str, list[BySeed]] = defaultdict(list)
    for task, by_seed in results:
        tasks[task].append(by_seed)
    strata = []
    for depths in tasks.values():
        weight = 1 / (len(tasks) * len(depths))
        for seeds, group in groupby(sorted(depths, key=sorted), key=sorted):
            same_seeds = list(group)
            strata.append([weight * fsum(each[seed] for each in same_seeds) for seed in seeds])
    ends = bootstrap_interval(strata)
    return Score(
        round(fsum(map(fmean, strata)), DIGITS),
        ends and (round(ends[0], DIGITS), round(ends[1], DIGITS)),
        min(map(len, strata)),
    )


@dataclass(frozen=True)
class Rank:
    """A place in a ranking, from 1. A tie is written as "=2"."""

    place: int
    tied: bool

    def __str__(self) -> str:
        return f"={self.place}" if self.tied else str(self.place)


def rank_scores(scores: Sequence[Score]) -> list[Rank]:
    """Rank scores that are sorted by their means.

    A score joins the tied group before it if its interval overlaps that of the group's best, or
    if its mean equals the one before.
    """
    groups: list[list[Score]] = []
    for index, score in enumerate(scores):
        if groups and (_overlap(groups[-1][0], score) or score.mean == scores[index - 1].mean):
            groups[-1].append(score)
        else:
            groups.append([score])
    ranks: list[Rank] = []
    for group in groups:
        ranks += [Rank(len(ranks) + 1, len(group) > 1)] * len(group)
    return ranks


def _overlap(better: Score, worse: Score) -> bool:
    if better.interval is None or worse.interval is None:
        return True
    return worse.interval[0] <= better.interval[1]


@dataclass(kw_only=True, eq=False)
class Entry:
    """One line of a ranking, either in one table or overall.

    Attributes:
        label: Its name, such as "erm/lstm model.hidden=64".
        paradigm: The learning paradigm of its method.
        score: None if it has no result.
        remarks: What a reader should know, such as "2 diverged".
        caveats: The part of that which changes what its score stands for, in few words. It goes
            beside the score where there is no room for the remarks.
        track: It is ranked only against the entries of its own track.
        fixed_program: Whether any of its results is from one. It is then no win for induction.
        rank: Set by `rank_entries`, unless the entry cannot be ranked.
    """

    label: str
    paradigm: str
    score: Score | None
    remarks: list[str] = field(default_factory=list)
    caveats: list[str] = field(default_factory=list)
    track: str = PLAIN
    fixed_program: bool = False
    rank: Rank | None = None

    @property
    def why_unranked(self) -> str | None:
        """Why an entry that has a score gets no rank, if that is so."""
        if self.score is None:
            return None
        if self.paradigm == REFERENCE:
            return "never ranked"
        if self.score.n < SEEDS_TO_RANK:
            return f"needs {SEEDS_TO_RANK} seeds to be ranked"
        return None

    @property
    def marks(self) -> list[str]:
        """What must be said wherever its score is shown."""
        return [*[f"{self.track} track"] * (self.track != PLAIN), *self.remarks]

    @property
    def note(self) -> str:
        return "; ".join(filter(None, [self.why_unranked, *self.marks]))


EntryT = TypeVar("EntryT", bound=Entry)


def rank_entries(entries: Iterable[EntryT]) -> list[EntryT]:
    """Set the entries' ranks, and sort them: the ranked, the unranked, then those with no score."""

    def order(entry: EntryT) -> tuple[object, ...]:
        if entry.score is None:
            return True, entry.label
        track = entry.track != PLAIN, entry.track
        return False, entry.why_unranked is not None, track, entry.score.mean, entry.label

    ordered = sorted(entries, key=order)
    ranked = [entry for entry in ordered if entry.score and entry.why_unranked is None]
    for _, group in groupby(ranked, key=lambda entry: entry.track):
        track = list(group)
        for entry, rank in zip(
            track, rank_scores([e.score for e in track if e.score]), strict=True
        ):
            entry.rank = rank
    return ordered


def group_by_paradigm(entries: Sequence[EntryT]) -> dict[str, list[EntryT]]:
    """Group the plain track's entries that have a score. Each group's best stays first."""
    scored = [entry for entry in entries if entry.score is not None and entry.track == PLAIN]
    scored = [each for each in scored if not (each.fixed_program and each.paradigm == INDUCTIVE)]
    groups = {name: [entry for entry in scored if entry.paradigm == name] for name in PARADIGMS}
    return {name: group for name, group in groups.items() if group}
