"""What the steps of reading a user's data share: the user's options, and the rows as text."""

from array import array
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from peanobench.errors import BadInput

TRAIN, VALIDATION, TEST = "train", "validation", "test"
SPLITS = {
    **dict.fromkeys(("train", "training"), TRAIN),
    **dict.fromkeys(("validation", "valid", "val", "dev"), VALIDATION),
    **dict.fromkeys(("test", "testing"), TEST),
}
"""The words for each part of a user's own split, in a cell or in the name of a file."""


@dataclass(frozen=True)
class Options:
    """The keys of `conf/task/files.yaml` that decide how the files are read."""

    read_as: str | None = None
    levels: str | None = None
    bands: int | tuple[str, ...] | None = None
    split: str | None = None
    labels: str | tuple[str, ...] | None = None
    allow_rare: bool = False
    allow_conflicts: bool = False


class Source(NamedTuple):
    """One data file, or FLaRe's two, with the level and the split that its path gives, if any."""

    files: tuple[Path, ...]
    level: int | None = None
    split: str | None = None


@dataclass
class Rows:
    """All the rows of a data set, still as text. Each list has an entry for each row.

    Attributes:
        sources: Where the row is. Its input is in the first file, and its answer in the last.
        lines: The line that it starts on.
        inputs: Text with a space in it is a list of symbols, so a list gets a space at its end.
        answers: Labels or outputs, written in the same way.
        levels: Its cell in the column of levels, or None if there is no such column.
        splits: `TRAIN`, `VALIDATION` or `TEST`, or None if the user has not split the data.
        formats: The name of each source's format.
        warnings: What the user should hear of, although the data can be used.
    """

    sources: list[Source] = field(default_factory=list)
    lines: "array[int]" = field(default_factory=lambda: array("q"))
    inputs: list[str] = field(default_factory=list)
    answers: list[str] = field(default_factory=list)
    levels: list[str | None] = field(default_factory=list)
    splits: list[str | None] = field(default_factory=list)
    formats: dict[Source, str] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.lines)

    def place(self, row: int, answer: bool = False) -> str:
        """Name the file and line of a row's input, or of its answer."""
        return f"{self.sources[row].files[-answer]}, line {self.lines[row]}"

    def error(self, row: int, cause: str, answer: bool = False) -> BadInput:
        return BadInput(f"{self.place(row, answer)}: {cause}")

    def warn(self, row: int, cause: str, answer: bool = False) -> None:
        self.warnings.append(f"{self.place(row, answer)}: {cause}")


def line_error(file: Path, line: int, cause: str) -> BadInput:
    return BadInput(f"{file}, line {line}: {cause}")


def quoted(text: str) -> str:
    """Quote a user's text for a message, cut to 40 characters."""
    text = text.strip()
    return repr(text if len(text) <= 40 else f"{text[:40]}...")


def listed(items: Iterable[str], most: int = 10, separator: str = ", ") -> str:
    """Join `items` for a message. If there are too many, those before the last are left out."""
    texts: Sequence[str] = list(items)
    if len(texts) > most:
        texts = [*texts[: most - 1], f"({len(texts) - most:,} more)", texts[-1]]
    return separator.join(texts)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
