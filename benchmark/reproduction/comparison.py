"""A published figure, beside ours."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Comparison:
    """In the paper's units. `low` to `high` is a 95% interval for `measured`."""

    table: str
    row: str
    column: str
    published: float
    measured: float
    low: float
    high: float
