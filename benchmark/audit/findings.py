"""What a finite check can say of a claim. It can refute one, and never prove it."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Self


class Verdict(StrEnum):
    REFUTED = "refuted"
    STANDS = "not refuted"
    UNTESTED = "not tested"


@dataclass(frozen=True)
class Finding:
    """One that `fails` makes the task unfit to rank methods on. Any other is advice."""

    claim: str
    verdict: Verdict = Verdict.UNTESTED
    grounds: str = ""
    fails: bool = False

    def failed(self, grounds: str) -> Self:
        return replace(self, verdict=Verdict.REFUTED, grounds=grounds, fails=True)

    def refuted(self, grounds: str) -> Self:
        return replace(self, verdict=Verdict.REFUTED, grounds=grounds)

    def stands(self, grounds: str) -> Self:
        return replace(self, verdict=Verdict.STANDS, grounds=grounds)

    def untested(self, grounds: str) -> Self:
        return replace(self, grounds=grounds)


def named(levels: Iterable[int]) -> str:
    """As in "levels 1 to 4"."""
    first, *rest = sorted(levels)
    if not rest:
        return f"level {first}"
    if len(rest) > 1 and rest[-1] - first == len(rest):
        return f"levels {first} to {rest[-1]}"
    if len(rest) > 5:
        return f"{len(rest) + 1} levels from {first} to {rest[-1]}"
    return f"levels {', '.join(map(str, [first, *rest[:-1]]))} and {rest[-1]}"
