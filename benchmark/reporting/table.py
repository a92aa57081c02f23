"""Plain-text tables."""

from collections.abc import Sequence


def table(rows: Sequence[Sequence[object]], indent: str = "  ") -> str:
    cells = [[str(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    lines = ("  ".join(map(str.ljust, row, widths)) for row in cells)
    return "\n".join((indent + line).rstrip() for line in lines)
