"""Finding a user's data files, and reading their rows as text.

The format of a file is detected from its content, not from its name:

- CSV or TSV, with a header that names the columns `input` and `label` or `output`.
- JSON Lines, with the same names as keys.
- One `word:True` or `word:False` on each line.
- Abbadingo, the format of the automaton-learning competition of that name.
- FLaRe, a formal-language benchmark's format: one file of words, and one of labels.
"""

import csv
import re
from array import array
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field
from itertools import islice, zip_longest
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from peanobench.errors import BadInput
from peanobench.io.files import opened
from peanobench.limits import MAX_DATA_BYTES

LABEL, OUTPUT = "label", "output"
COLUMNS = ("input", LABEL, OUTPUT, "level")
SEPARATORS = ",\t;|"
# A title and notes may come before the header.
MAX_HEADER_LINE = 50
FLARE_NAMES = ("main.tok", "labels.txt")
LEVEL_NAME = re.compile(
    r"(?:level)?[-_ ]?([0-9]{1,9})(?:\.(?:csv|tsv|tab|jsonl|ndjson|json|txt|abbadingo))?", re.I
)
ABBADINGO_HEADER = re.compile(r"([0-9]{1,18})\s+[0-9]+")
WORD_AND_LABEL = re.compile(r".*:\s*(true|false|[01](\.0*)?)", re.I)

Row = tuple[int, str | None, str, str, str]
"""One example: (line number, level or None, input, name of the answer's column, answer).

Text with a space in it is a list of symbols, so a list of one symbol gets a space at its end.
"""

Header = tuple[int, str, list[str]]
"""A table's header: (line number, separator, column names in lower case)."""


class Source(NamedTuple):
    """One data file, or FLaRe's two. If `level` is None, each row names its own level."""

    level: int | None
    files: tuple[Path, ...]


@dataclass
class RawLevel:
    """The rows of one level, still as text, with their line numbers for error messages.

    Inputs are in the first of `files` and answers in the last. Those differ only for FLaRe.
    """

    files: tuple[Path, ...]
    lines: "array[int]" = field(default_factory=lambda: array("q"))
    inputs: list[str] = field(default_factory=list)
    answers: list[str] = field(default_factory=list)

    def input_error(self, row: int, cause: str) -> BadInput:
        return line_error(self.files[0], self.lines[row], cause)

    def answer_error(self, row: int, cause: str) -> BadInput:
        return line_error(self.files[-1], self.lines[row], cause)


def line_error(file: Path, line: int, cause: str) -> BadInput:
    return BadInput(f"{file}, line {line}: {cause}")


def quoted(text: str) -> str:
    """Quote a user's text for an error message, cut to 40 characters."""
    text = text.strip()
    return repr(text if len(text) <= 40 else f"{text[:40]}...")


def find_sources(path: Path) -> list[Source]:
    """List the data files at `path`: a single file, or a folder with one entry for each level."""
    try:
        sources = _sources_in_folder(path) if path.is_dir() else [Source(None, (path,))]
        files = [file for source in sources for file in source.files]
        size = sum(file.stat().st_size for file in files)
    except OSError as error:
        raise BadInput(f"cannot read {error.filename}: {error.strerror}") from error
    for file in files:
        if not file.is_file():
            raise BadInput(f"{file} is not a regular file")
    if size > MAX_DATA_BYTES:
        raise BadInput(f"{path} is past the limit of {MAX_DATA_BYTES:,} bytes")
    return sources


def _sources_in_folder(folder: Path) -> list[Source]:
    found: dict[int, Path] = {}
    for path in sorted(folder.iterdir()):
        if match := LEVEL_NAME.fullmatch(path.name):
            if (other := found.setdefault(int(match[1]), path)) != path:
                raise BadInput(f"{other} and {path} are both level {int(match[1])}")
        elif re.match(r"level[-_ ]?[0-9]+\.(xlsx?|ods|parquet|.*\.gz)$", path.name, re.I):
            raise BadInput(f"cannot read {path}: save it as CSV, TSV or JSON Lines")
    if not found:
        raise BadInput(
            f"{folder} has no levels: it needs level-1.csv, level-2.csv, ..., "
            "or for FLaRe's format the folders level-1, level-2, ..."
        )
    if 0 in found:
        raise BadInput(f"{found[0]}: levels are numbered from 1")
    return [
        Source(level, tuple(path / name for name in FLARE_NAMES) if path.is_dir() else (path,))
        for level, path in sorted(found.items())
    ]


def read_rows(source: Source) -> Iterator[Row]:
    """Detect the format of `source`, and iterate over its rows."""
    if len(source.files) > 1:
        return _read_flare(*source.files)
    (file,) = source.files
    with closing(_nonblank_lines(file)) as lines:
        line, first = next(lines, (0, ""))
    if not first:
        raise BadInput(f"{file} is empty")
    if first.startswith("{") and first.endswith("}"):
        return _read_json_lines(file)
    if (header := _find_header(file)) is not None and "input" in header[2]:
        return _read_table(file, header)
    if WORD_AND_LABEL.fullmatch(first):
        return _read_word_label_pairs(file)
    if ABBADINGO_HEADER.fullmatch(first):
        return _read_abbadingo(file)
    if header is not None:
        # This raises the error that names the missing column.
        return _read_table(file, header)
    raise line_error(
        file,
        line,
        f"{quoted(first)} is no header with the columns 'input' and 'label' or 'output'. "
        "Nor is it JSON Lines, Abbadingo or word:True",
    )


def _nonblank_lines(file: Path) -> Generator[tuple[int, str], None, None]:
    """Yield (line number, stripped text) for each line that is not blank."""
    with opened(file) as stream:
        for number, line in enumerate(stream, start=1):
            if text := line.strip():
                yield number, text


def _find_header(file: Path) -> Header | None:
    """Find the first line and separator that give the most known column names."""
    with opened(file) as stream:
        lines = list(islice(stream, MAX_HEADER_LINE))
    best, best_count = None, 0
    for number, line in enumerate(lines, start=1):
        for separator in SEPARATORS:
            with suppress(csv.Error):
                reader = csv.reader([line], delimiter=separator, skipinitialspace=True)
                names = _column_names(next(reader))
                if (count := len(set(names) & set(COLUMNS))) > best_count:
                    best, best_count = (number, separator, names), count
    return best


def _column_names(cells: list[str]) -> list[str]:
    return [cell.strip().lower() for cell in cells]


def _answer_column(file: Path, line: int, names: Sequence[str]) -> str:
    """Return `LABEL` or `OUTPUT`. Raises BadInput if a column is missing or ambiguous."""
    present = f"there is {', '.join(map(quoted, names[:10])) or 'none'}"
    if "input" not in names:
        raise line_error(file, line, f"no column 'input'; {present}")
    if LABEL not in names and OUTPUT not in names:
        raise line_error(file, line, f"no column '{LABEL}' or '{OUTPUT}'; {present}")
    if LABEL in names and OUTPUT in names:
        raise line_error(file, line, f"both '{LABEL}' and '{OUTPUT}'; keep one of them")
    for name in COLUMNS:
        if names.count(name) > 1:
            raise line_error(file, line, f"the column '{name}' is there twice")
    return LABEL if LABEL in names else OUTPUT


def _read_table(file: Path, header: Header) -> Iterator[Row]:
    header_line, separator, names = header
    column = _answer_column(file, header_line, names)
    input_at, answer_at = names.index("input"), names.index(column)
    level_at = names.index("level") if "level" in names else None
    needed = 1 + max(input_at, answer_at, level_at or 0)
    width = max(position for position, name in enumerate(names, start=1) if name)
    with opened(file) as stream:
        body = islice(stream, header_line, None)
        reader = csv.reader(body, delimiter=separator, skipinitialspace=True)
        last = header_line
        try:
            for cells in reader:
                # A quoted cell can span lines, so a row runs from `line` to `last`.
                line, last = last + 1, header_line + reader.line_num
                if len(cells) < needed or (len(cells) > width and "".join(cells[width:]).strip()):
                    if not "".join(cells).strip():
                        continue
                    cause = f"the header has {width} cells, and this row has {len(cells)}"
                    raise line_error(file, line, cause + "; a quote is left open" * (last > line))
                word, answer = cells[input_at].strip(), cells[answer_at].strip()
                if last > line and "\n" in word + answer:
                    raise line_error(file, line, "a cell runs over lines; is a quote left open?")
                # Skip blank rows, and the repeated headers of files that were concatenated.
                if (answer or "".join(cells).strip()) and (
                    answer.lower() != column or _column_names(cells) != names
                ):
                    yield line, None if level_at is None else cells[level_at], word, column, answer
        except csv.Error as error:
            raise line_error(file, last + 1, str(error)) from error


def _read_json_lines(file: Path) -> Iterator[Row]:
    decode = msgspec.json.Decoder(dict[str, Any]).decode
    # Most rows have the same keys, so each set of keys is checked only once.
    known: dict[tuple[str, ...], tuple[str, dict[str, str]]] = {}
    for line, text in _nonblank_lines(file):
        try:
            fields = decode(text)
        except (msgspec.DecodeError, RecursionError) as error:
            raise line_error(file, line, f"not a JSON object: {error}") from error
        if (keys := tuple(fields)) not in known:
            names = [key.strip().lower() for key in keys]
            known[keys] = _answer_column(file, line, names), dict(zip(names, keys, strict=True))
        column, key_of = known[keys]
        level = str(fields[key_of["level"]]) if "level" in key_of else None
        try:
            word, answer = _json_text(fields[key_of["input"]]), _json_text(fields[key_of[column]])
        except ValueError as error:
            raise line_error(file, line, str(error)) from error
        yield line, level, word, column, answer


def _json_text(value: Any) -> str:
    """Convert a JSON string, number or list of symbols to the text of a `Row`."""
    if isinstance(value, str):
        return value.strip()
    if isinstance(value, int | float):
        return str(value)
    if not isinstance(value, list):
        raise ValueError(f"{msgspec.json.encode(value).decode()[:40]} is no string, number or list")
    try:
        text = " ".join(value)
    except TypeError:
        text = " ".join(map(_json_text, value))
    if "" in value or (value and text.count(" ") != len(value) - 1):
        raise ValueError("a symbol in a list is empty, or holds a space")
    return f"{text} "


def _read_word_label_pairs(file: Path) -> Iterator[Row]:
    for line, text in _nonblank_lines(file):
        word, colon, label = text.rpartition(":")
        if not colon:
            raise line_error(file, line, f"{quoted(text)} is not word:True or word:False")
        yield line, None, word.strip(), LABEL, label.strip()


def _read_abbadingo(file: Path) -> Iterator[Row]:
    """The header has the numbers of words and symbols. A row is `label length symbol ...`."""
    lines, count = _nonblank_lines(file), 0
    header_line, header = next(lines)
    for line, text in lines:
        label, *rest = text.split()
        if not rest or rest[0] != str(len(rest) - 1):
            raise line_error(
                file, line, f"{quoted(text)} is not a label, a length and so many symbols"
            )
        if label == "-1":
            raise line_error(file, line, "the word has no label, which Abbadingo writes as -1")
        count += 1
        yield line, None, " ".join(rest[1:]) + " ", LABEL, label
    if count != (expected := int(header.split()[0])):
        raise line_error(
            file, header_line, f"it announces {expected:,} words, and {count:,} follow"
        )


def _read_flare(words: Path, labels: Path) -> Iterator[Row]:
    """The two files match line by line. A blank line that has a label is the empty word."""
    with opened(words) as word_lines, opened(labels) as label_lines:
        for line, (word, label) in enumerate(zip_longest(word_lines, label_lines), start=1):
            if label := (label or "").strip():
                if word is None:
                    raise line_error(labels, line, f"a label past the end of {words.name}")
                yield line, None, word.strip() + " ", LABEL, label
            elif word and word.strip():
                raise line_error(words, line, f"the word has no label in {labels.name}")
