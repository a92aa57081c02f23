"""CSV and TSV. The separator is the one that gives a header."""

import csv
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

from peanobench.datafiles.lines import LABEL, OUTPUT, Row, bad_row, quoted
from peanobench.io.files import opened

SEPARATORS = ",\t;|"
COLUMNS = ("input", LABEL, OUTPUT, "level")
# A title and notes may come before the header.
HEADER_WITHIN = 50

Header = tuple[int, str, list[str]]
"""Its line, its separator and its names."""


def find_header(file: Path) -> Header | None:
    """The first of the lines that name the most columns."""
    with opened(file) as stream:
        lines = list(islice(stream, HEADER_WITHIN))
    best, most = None, 0
    for number, line in enumerate(lines, start=1):
        for separator in SEPARATORS:
            with suppress(csv.Error):
                names = _names(next(csv.reader([line], delimiter=separator, skipinitialspace=True)))
                if (count := len(set(names) & set(COLUMNS))) > most:
                    best, most = (number, separator, names), count
    return best


def table_rows(file: Path, header: Header) -> Iterator[Row]:
    above, separator, names = header
    column = answer_column(file, above, names)
    input_at, answer_at = names.index("input"), names.index(column)
    level_at = names.index("level") if "level" in names else None
    needed = 1 + max(input_at, answer_at, level_at or 0)
    width = max(place for place, name in enumerate(names, start=1) if name)
    with opened(file) as stream:
        reader = csv.reader(islice(stream, above, None), delimiter=separator, skipinitialspace=True)
        last = above
        try:
            for cells in reader:
                line, last = last + 1, above + reader.line_num
                if len(cells) < needed or (len(cells) > width and "".join(cells[width:]).strip()):
                    if not "".join(cells).strip():
                        continue
                    cause = f"the header has {width} cells, and this row has {len(cells)}"
                    raise bad_row(file, line, cause + "; a quote is left open" * (last > line))
                word, answer = cells[input_at].strip(), cells[answer_at].strip()
                if last > line and "\n" in word + answer:
                    raise bad_row(file, line, "a cell runs over lines; is a quote left open?")
                # A header comes again where files were joined.
                if (answer or "".join(cells).strip()) and (
                    answer.lower() != column or _names(cells) != names
                ):
                    yield line, None if level_at is None else cells[level_at], word, column, answer
        except csv.Error as error:
            raise bad_row(file, last + 1, str(error)) from error


def answer_column(file: Path, line: int, names: Sequence[str]) -> str:
    """Also refuses `names` if they lack a column, or leave it open which to read."""
    there = f"there is {', '.join(map(quoted, names[:10])) or 'none'}"
    if "input" not in names:
        raise bad_row(file, line, f"no column 'input'; {there}")
    if LABEL not in names and OUTPUT not in names:
        raise bad_row(file, line, f"no column '{LABEL}' or '{OUTPUT}'; {there}")
    if LABEL in names and OUTPUT in names:
        raise bad_row(file, line, f"both '{LABEL}' and '{OUTPUT}'; keep one of them")
    for name in COLUMNS:
        if names.count(name) > 1:
            raise bad_row(file, line, f"the column '{name}' is there twice")
    return LABEL if LABEL in names else OUTPUT


def _names(cells: list[str]) -> list[str]:
    return [cell.strip().lower() for cell in cells]
