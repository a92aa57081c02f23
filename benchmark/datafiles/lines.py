"""What the readers of all formats share."""

from collections.abc import Generator
from pathlib import Path

from peanobench.errors import BadInput
from peanobench.io.files import opened

Row = tuple[int, str | None, str, str, str]
"""A line's number, its level if it has one, its input, the column of its answer, and the answer.

Text that holds a space is a list of symbols, so a list of one is written with a space at its end.
"""

LABEL, OUTPUT = "label", "output"


def numbered(file: Path) -> Generator[tuple[int, str], None, None]:
    """The lines that are not blank, without the spaces around them."""
    with opened(file) as stream:
        for number, line in enumerate(stream, start=1):
            if text := line.strip():
                yield number, text


def bad_row(file: Path, line: int, cause: str) -> BadInput:
    return BadInput(f"{file}, line {line}: {cause}")


def quoted(text: str) -> str:
    text = text.strip()
    return repr(text if len(text) <= 40 else f"{text[:40]}...")
