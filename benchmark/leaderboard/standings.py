"""What every line of a ranking has, and the order of the lines."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from peanobench.config.schema import PARADIGMS, REFERENCE
from peanobench.leaderboard.scores import SEEDS_TO_RANK, Rank, Score, ranks_of

Pairs = Mapping[str, str]
"""Values under their dotted keys, to_override as on the command line."""


@dataclass(kw_only=True, eq=False)
class Standing:
    label: str
    paradigm: str
    score: Score | None
    remarks: list[str] = field(default_factory=list)
    rank: Rank | None = None

    @property
    def why_unranked(self) -> str | None:
        if self.score is None:
            return None
        if self.paradigm == REFERENCE:
            return "never ranked"
        if self.score.n < SEEDS_TO_RANK:
            return f"needs {SEEDS_TO_RANK} seeds to be ranked"
        return None

    @property
    def note(self) -> str:
        return "; ".join(filter(None, [self.why_unranked, *self.remarks]))


Line = TypeVar("Line", bound=Standing)


def ranked(lines: Iterable[Line]) -> list[Line]:
    """With their ranks set: the ranked first, then the rest by score, and last the empty ones."""

    def order(line: Line) -> tuple[object, ...]:
        if line.score is None:
            return True, line.label
        return False, line.why_unranked is not None, line.score.mean, line.label

    ordered = sorted(lines, key=order)
    scores = [line.score for line in ordered if line.score and line.why_unranked is None]
    for line, rank in zip(ordered, ranks_of(scores), strict=False):
        line.rank = rank
    return ordered


def by_paradigm(lines: Sequence[Line]) -> dict[str, list[Line]]:
    """Each paradigm's lines that have a score, in their order, so the best ranked one is first."""
    scored = [line for line in lines if line.score is not None]
    groups = {name: [line for line in scored if line.paradigm == name] for name in PARADIGMS}
    return {name: group for name, group in groups.items() if group}


def varying(siblings: Sequence[Pairs]) -> list[str]:
    keys = dict.fromkeys(key for each in siblings for key in each)
    return [key for key in keys if len({each.get(key) for each in siblings}) > 1]


def told_apart(named: Sequence[tuple[str, Pairs]]) -> list[str]:
    """Each name, with the settings that differ among those of that name."""
    siblings: dict[str, list[Pairs]] = {}
    for name, pairs in named:
        siblings.setdefault(name, []).append(pairs)
    keys = {name: varying(group) for name, group in siblings.items()}
    return [
        " ".join([name, *(f"{key}={pairs[key]}" for key in keys[name] if key in pairs)])
        for name, pairs in named
    ]
