"""The phases of a life: its capacity grows, stays fixed or shrinks from stage to stage."""

from collections.abc import Sequence

from peanobench.core.limits import MAX_HIDDEN

DIRECTIONS = {"grow": 1, "fixed": 0, "shrink": -1}


def widths(first: int, capacity: str | Sequence[str], resize: float, stages: int) -> list[int]:
    """The hidden units of each stage. Of a list of phases, the last goes on to the end."""
    phases = [capacity] if isinstance(capacity, str) else capacity
    sizes = [first]
    for stage in range(stages - 1):
        direction = DIRECTIONS[phases[min(stage, len(phases) - 1)]]
        change = max(1, abs(round(sizes[-1] * resize**direction) - sizes[-1]))
        sizes.append(min(max(sizes[-1] + direction * change, 1), MAX_HIDDEN))
    return sizes
