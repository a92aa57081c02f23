"""All the rows of a progression, by level and as they were typed."""

from array import array
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from unicodedata import normalize

from peanobench.datafiles.formats import rows_of
from peanobench.datafiles.labels import number_in
from peanobench.datafiles.layout import Source
from peanobench.datafiles.lines import bad_row, quoted
from peanobench.errors import BadInput
from peanobench.limits import MAX_DATA_ROWS, MAX_HORIZON


@dataclass
class Typed:
    """The rows of one level. Its answers are in a file of their own in FLaRe's format."""

    files: tuple[Path, ...]
    lines: "array[int]" = field(default_factory=lambda: array("q"))
    inputs: list[str] = field(default_factory=list)
    answers: list[str] = field(default_factory=list)

    def bad_input(self, row: int, cause: str) -> BadInput:
        return bad_row(self.files[0], self.lines[row], cause)

    def bad_answer(self, row: int, cause: str) -> BadInput:
        return bad_row(self.files[-1], self.lines[row], cause)


def gather(path: Path, sources: Iterable[Source]) -> tuple[list[Typed], str]:
    """Levels 1, 2, ..., and the column that their answers are in."""
    levels: dict[int, Typed] = {}
    # Most answers are alike, and one copy of each saves much memory.
    shared: dict[str, str] = {}
    count, first_column = 0, None
    for source in sources:
        file, named = source.files[0], dict[str | None, Typed]()
        for line, level, word, column, answer in rows_of(source):
            if (rows := named.get(level)) is None:
                number = _level(source, line, level)
                rows = named[level] = levels.setdefault(number, Typed(source.files))
            if column != (first_column := first_column or column):
                raise bad_row(file, line, f"'{column}' here, but '{first_column}' before")
            if (count := count + 1) > MAX_DATA_ROWS:
                raise BadInput(f"{path} is past the limit of {MAX_DATA_ROWS:,} rows")
            rows.lines.append(line)
            rows.inputs.append(normalize("NFC", word))
            answer = normalize("NFC", answer)
            rows.answers.append(shared.setdefault(answer, answer) if len(answer) < 9 else answer)
        if not named:
            raise BadInput(f"{file} has no examples")
    last = max(levels)
    if missing := [level for level in range(1, last) if level not in levels]:
        raise BadInput(f"{path} has no level {missing[0]}, though it goes up to level {last}")
    if last == 1:
        raise BadInput(f"{path} has only level 1, which leaves no level 2 to test on")
    return [levels[level] for level in range(1, last + 1)], str(first_column)


def _level(source: Source, line: int, text: str | None) -> int:
    file = source.files[0]
    if text is None:
        if source.level is None:
            cause = "no column 'level'; add one, or give a folder with a file for each level"
            raise bad_row(file, line, cause)
        level = source.level
    elif isinstance(number := number_in(text.strip()), int):
        level = number
    else:
        raise bad_row(file, line, f"the level {quoted(text)} is not a whole number")
    if not 1 <= level <= MAX_HORIZON:
        raise bad_row(file, line, f"level {level} is outside the limits of 1 and {MAX_HORIZON:,}")
    if source.level not in (None, level):
        raise bad_row(file, line, f"level {level} in the file of level {source.level}")
    return level
