"""Plain-text tables."""

from collections.abc import Sequence


def table(rows: Sequence[Sequence[object]], indent: str = "  ") -> str:
    cells = [[printable(str(cell)) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    lines = ("  ".join(map(str.ljust, row, widths)) for row in cells)
    return "\n".join((indent + line).rstrip() for line in lines)


def printable(text: str) -> str:
    """Replace line breaks and a terminal's control characters with spaces."""
    if text.isprintable():
        return text
    return "".join(each if each.isprintable() else " " for each in text)
