"""Reading the rows of a user's data files as text.

The format of a file is detected from its content, not from its name:

- CSV or TSV, with a header that names the columns `input` and `label` or `output`.
- JSON, whose rows are objects with the same names as keys, or pairs `[inputs, labels]`.
- One `word:True` or `word:False` on each line.
- Abbadingo, the format of the automaton-learning competition of that name, and of FlexFringe.
- FLaRe, a formal-language benchmark's format: one file of words, and one of labels.
"""

import csv
import json
import re
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from itertools import islice, zip_longest
from pathlib import Path
from typing import Any
from unicodedata import normalize

import msgspec

from peanobench.data import UNANSWERED
from peanobench.errors import BadInput
from peanobench.io.data_lists import parse_list, read_lists
from peanobench.io.data_rows import (
    SPLITS,
    Options,
    Rows,
    Source,
    counted,
    line_error,
    listed,
    quoted,
)
from peanobench.io.files import opened
from peanobench.limits import MAX_DATA_ROWS

LABEL, OUTPUT = "label", "output"
PAIR = "[inputs, labels]"
"""In place of a column's name, for answers that may be labels or outputs."""
LEVEL, LENGTH, SPLIT = "level", "length", "split"
COLUMNS = ("input", LABEL, OUTPUT, LEVEL)
ABBADINGO = "Abbadingo"
SEPARATORS = ",\t;|"
# A title and notes may come before the header.
MAX_HEADER_LINE = 50
ABBADINGO_HEADER = re.compile(r"([0-9]{1,18})(?::\S+)?\s+([0-9]{1,18})(?::\S+)?")
ABBADINGO_SYMBOL = re.compile(r"(.[^:/]*)(?::[^/]+)?(?:/(.+))?")
WORD_AND_LABEL = re.compile(r".*:\s*(true|false|[01](\.0*)?)", re.I)

Row = tuple[int, str, str, str, str | None, str | None]
"""(line number, input, name of the answer's column, answer, cell of the level, of the split)."""

Header = tuple[int, str, list[str]]
"""A table's header: (line number, separator, column names in lower case)."""


def read_rows(sources: Iterable[Source], options: Options) -> tuple[Rows, str]:
    """Return all the rows, and the name of the column that holds the answers."""
    rows, first_column = Rows(), ""
    # Short cells repeat a lot, and keeping one copy of each saves much memory.
    shared: dict[str, str] = {}
    for source in sources:
        file, start = source.files[0], len(rows)
        rows.formats[source], found = _Reader(source, options, rows.warnings).read()
        for count, (line, word, column, answer, level, split) in enumerate(found, start + 1):
            first_column = first_column or column
            if column != first_column and OUTPUT in (column, first_column):
                raise line_error(file, line, f"'{column}' here, but '{first_column}' before")
            if count > MAX_DATA_ROWS:
                raise BadInput(f"{file} takes the data past the limit of {MAX_DATA_ROWS:,} rows")
            answer = normalize("NFC", answer)
            rows.lines.append(line)
            rows.inputs.append(normalize("NFC", word))
            rows.answers.append(shared.setdefault(answer, answer) if len(answer) < 9 else answer)
            rows.levels.append(level and shared.setdefault(level, level))
            rows.splits.append(source.split if split is None else _split(file, line, split))
        if len(rows) == start:
            raise BadInput(f"{file} has no examples")
        rows.sources += [source] * (len(rows) - start)
        read_lists(rows, start, answer=False, has_marks=False)
        read_lists(rows, start, answer=True, has_marks=first_column != OUTPUT)
    if None in rows.splits and any(rows.splits):
        raise rows.error(rows.splits.index(None), "the row has no split, and other rows have one")
    return rows, first_column


def _split(file: Path, line: int, cell: str) -> str:
    if (split := SPLITS.get(cell.strip().lower())) is None:
        raise line_error(file, line, f"the split {quoted(cell)} is not train, validation or test")
    return split


def is_function(levels: str | None) -> bool:
    """Whether `task.levels` names a function, and not a column."""
    return ":" in (levels or "")


class _Reader:
    """Reads one source, and adds to `warnings` whatever in it is passed over."""

    def __init__(self, source: Source, options: Options, warnings: list[str]) -> None:
        self.source, self.file = source, source.files[0]
        self.options, self.warnings = options, warnings

    def read(self) -> tuple[str, Iterator[Row]]:
        """Detect the format, and return its name and the rows."""
        if len(self.source.files) > 1:
            return "FLaRe", self._flare(*self.source.files)
        with closing(_nonblank_lines(self.file)) as lines:
            line, first = next(lines, (0, ""))
        if not first:
            raise BadInput(f"{self.file} is empty")
        if re.fullmatch(r'\{.*\}|(\[\s*)?\{\s*".*', first):
            return "JSON", self._json(first)
        if (header := _find_header(self.file)) is not None and "input" in header[2]:
            return "a table", self._table(header)
        if ABBADINGO_HEADER.fullmatch(first):
            return ABBADINGO, self._abbadingo()
        if WORD_AND_LABEL.fullmatch(first):
            return "word:label", self._word_label_pairs()
        if first[0] in "[{":
            return "JSON", self._json(first)
        if header is not None:
            # This raises the error that names the missing column.
            return "a table", self._table(header)
        raise self._error(
            line,
            f"{quoted(first)} is no header with the columns 'input' and 'label' or 'output'. "
            "Nor is it JSON, Abbadingo or word:True",
        )

    def _error(self, line: int, cause: str) -> BadInput:
        return line_error(self.file, line, cause)

    def _warn(self, line: int, cause: str) -> None:
        self.warnings.append(f"{self.file}, line {line}: {cause}")

    def _columns(self, line: int, names: Sequence[str]) -> tuple[str, str | None, str | None]:
        """Return the names of the columns that hold the answer, the level and the split."""
        levels, split = self.options.levels, self.options.split
        level = LEVEL if levels is None or is_function(levels) else levels.lower()
        split = split and split.lower()
        present = f"there is {listed(map(quoted, names)) or 'none'}"
        for name in "input", split, None if level in (LEVEL, LENGTH) else level:
            if name and name not in names:
                hint = ". A function is named as FILE.py:NAME" * (name == level and "." in name)
                raise self._error(line, f"no column '{name}'; {present}{hint}")
        if LABEL not in names and OUTPUT not in names:
            raise self._error(line, f"no column '{LABEL}' or '{OUTPUT}'; {present}")
        if LABEL in names and OUTPUT in names:
            raise self._error(line, f"both '{LABEL}' and '{OUTPUT}'; keep one of them")
        if split is None and SPLIT in names and self.source.split is None:
            # Release 0.1.0 read data with levels, and passed over this column as over any other.
            if levels is None and (LEVEL in names or self.source.level is not None):
                self._warn(line, f"the column '{SPLIT}' is not used; task.split={SPLIT} uses it")
            else:
                split = SPLIT
        for name in *COLUMNS, level, split:
            if names.count(name) > 1:
                raise self._error(line, f"the column '{name}' is there twice")
        return LABEL if LABEL in names else OUTPUT, level if level in names else None, split

    def _table(self, header: Header) -> Iterator[Row]:
        header_line, separator, names = header
        column, *optional = self._columns(header_line, names)
        input_at, answer_at = names.index("input"), names.index(column)
        level_at, split_at = (None if name is None else names.index(name) for name in optional)
        needed = 1 + max(input_at, answer_at, level_at or 0, split_at or 0)
        width = max(position for position, name in enumerate(names, start=1) if name)
        blank = []
        for line, spans_lines, cells in self._records(header_line, separator):
            if len(cells) < needed or (len(cells) > width and "".join(cells[width:]).strip()):
                if not "".join(cells).strip():
                    continue
                cause = f"the header has {width} cells, and this row has {len(cells)}"
                raise self._error(line, cause + "; a quote is left open" * spans_lines)
            word, answer = cells[input_at].strip(), cells[answer_at].strip()
            if spans_lines:
                if any("\n" in each and parse_list(each) is None for each in (word, answer)):
                    raise self._error(line, "a cell runs over lines; is a quote left open?")
                others = (each for at, each in enumerate(cells) if at not in (input_at, answer_at))
                inner = (text for each in others for text in each.split("\n")[1:])
                if any(text.count(separator) >= needed - 1 for text in inner):
                    self._warn(line, "a quoted cell takes in what looks like further rows")
            if not (answer or "".join(cells).strip()):
                blank.append(line)
            # Files that were concatenated repeat their header.
            elif not answer.lower().startswith(column) or _column_names(cells) != names:
                level = None if level_at is None else cells[level_at]
                yield (
                    line,
                    word,
                    column,
                    answer,
                    level,
                    None if split_at is None else cells[split_at],
                )
        if blank and column == OUTPUT:
            self._warn(blank[0], f"{counted(len(blank), 'row')} of empty cells left out")

    def _records(self, header_line: int, separator: str) -> Iterator[tuple[int, bool, list[str]]]:
        """Yield (first line, whether it spans lines, cells) for each row below the header."""
        with opened(self.file) as stream:
            above = enumerate(islice(stream, header_line), start=1)
            filled = [line for line, text in above if text.replace(separator, "").strip()]
            if filled[1:]:
                self._warn(
                    filled[0], f"{counted(len(filled) - 1, 'line')} above the header left out"
                )
            ended = False

            def lines() -> Iterator[str]:
                nonlocal ended
                yield from stream
                ended = True

            reader = csv.reader(lines(), delimiter=separator, skipinitialspace=True)
            last = header_line
            try:
                for cells in reader:
                    line, last = last + 1, header_line + reader.line_num
                    # Only inside a quote does the reader look past the last line of a row.
                    if ended and last > line:
                        raise self._error(line, "the row never ends, as a quote is left open")
                    yield line, last > line, cells
            except csv.Error as error:
                raise self._error(last + 1, f"{error}; is a quote left open?") from error

    def _json(self, first: str) -> Iterator[Row]:
        # Most rows have the same keys, so each set of keys is checked only once.
        known: dict[tuple[str, ...], tuple[str, list[str | None]]] = {}
        for line, text in self._json_texts(first):
            try:
                row = _decode_json(text)
                if isinstance(row, dict):
                    if (keys := tuple(row)) not in known:
                        names = _column_names(keys)
                        columns = "input", *self._columns(line, names)
                        key_of = dict(zip(names, keys, strict=True))
                        known[keys] = columns[1], [name and key_of[name] for name in columns]
                    column, (word_key, answer_key, level_key, split_key) = known[keys]
                    word, answer = row[word_key], row[answer_key]
                    level = None if level_key is None else str(row[level_key])
                    split = None if split_key is None else str(row[split_key])
                elif isinstance(row, list) and len(row) == 2:
                    (word, answer), column, level, split = row, PAIR, None, None
                else:
                    raise ValueError(f"{quoted(text)} is neither an object nor a pair {PAIR}")
                word, answer = _json_text(word, False), _json_text(answer, column != OUTPUT)
            except (ValueError, RecursionError) as error:
                raise self._error(line, str(error)) from error
            yield line, word, column, answer, level, split

    def _json_texts(self, first: str) -> Iterator[tuple[int, str]]:
        """Yield each row with its line. The rows are lines, or the items of one array."""
        # No row of JSON Lines starts so, nor holds three lists.
        if not re.match(r"\[\s*(\{|\[\s*\[|$)|\[.*,$|\[\[.*\],\s*\[.*\],\s*\[", first):
            yield from _nonblank_lines(self.file)
            return
        with opened(self.file) as stream:
            text = stream.read().rstrip()
        line, done, decoder = 1, 0, json.JSONDecoder()
        gap = re.compile(r"\s*\[\s*").match(text)
        while gap:
            line, done = line + text.count("\n", done, gap.end()), gap.end()
            try:
                end = decoder.raw_decode(text, done)[1]
            except (ValueError, RecursionError) as error:
                raise self._error(line, f"not JSON: {error}") from error
            yield line, text[done:end]
            gap = re.compile(r"\s*,\s*").match(text, end)
            if not gap and text[end:].strip() != "]":
                raise self._error(line, "this row is followed by no comma, nor by the array's end")

    def _word_label_pairs(self) -> Iterator[Row]:
        for line, text in _nonblank_lines(self.file):
            word, colon, label = text.rpartition(":")
            if not colon:
                raise self._error(line, f"{quoted(text)} is not word:True or word:False")
            yield line, word.strip(), LABEL, label.strip(), None, None

    def _abbadingo(self) -> Iterator[Row]:
        """The header has the numbers of words and symbols. A row is `label length symbol ...`.

        FlexFringe may add to a symbol, as in `symbol:attributes/output`.
        """
        header_line, header = next(_nonblank_lines(self.file))
        expected, alphabet = (int(each.partition(":")[0]) for each in header.split())
        labels, tokens, count = set[str](), set[str](), 0
        for _, label, word in self._abbadingo_words():
            labels.add(label)
            tokens.update(word)
            count += 1
        if count != expected:
            raise self._error(header_line, f"it announces {expected:,} words, and {count:,} follow")
        symbol_of, output_of = {token: token for token in tokens}, dict[str, str]()
        # In the plain format, a symbol may have these characters in its name.
        if ":" in header or len(tokens) > alphabet or self.options.read_as == "positions":
            for parts in filter(None, map(ABBADINGO_SYMBOL.fullmatch, tokens)):
                symbol_of[parts[0]] = parts[1]
                output_of |= {parts[0]: parts[2]} if parts[2] else {}
        form = self.options.read_as or ("positions" if len(labels) == 1 else "word")
        by_output = bool(output_of) and form != "word"
        if output_of and not by_output:
            cause = "what follows '/' in a symbol is not read; task.read_as=positions reads it"
            self._warn(header_line, f"{cause} as the labels")
        if any(":" in token.removeprefix(symbol) for token, symbol in symbol_of.items()):
            self._warn(header_line, "the symbols' attributes, which follow ':', are not read")
        for line, label, word in self._abbadingo_words():
            if by_output:
                label = " ".join(output_of.get(token, UNANSWERED) for token in word) + " "
            yield line, " ".join(map(symbol_of.__getitem__, word)) + " ", LABEL, label, None, None

    def _abbadingo_words(self) -> Iterator[tuple[int, str, list[str]]]:
        for line, text in islice(_nonblank_lines(self.file), 1, None):
            label, *rest = text.split()
            if not rest or re.split("[:/]", rest[0])[0] != str(len(rest) - 1):
                cause = f"{quoted(text)} is not a label, a length and so many symbols"
                raise self._error(line, cause)
            yield line, label, rest[1:]

    def _flare(self, words: Path, labels: Path) -> Iterator[Row]:
        """The two files match line by line. A blank line that has a label is the empty word."""
        blank, last = [], 0
        with opened(words) as word_lines, opened(labels) as label_lines:
            for line, (word, label) in enumerate(zip_longest(word_lines, label_lines), start=1):
                if label := (label or "").strip():
                    if word is None:
                        raise line_error(labels, line, f"a label past the end of {words.name}")
                    yield (last := line), word.strip() + " ", LABEL, label, None, None
                elif word and word.strip():
                    raise line_error(words, line, f"the word has no label in {labels.name}")
                else:
                    blank.append(line)
        if blank and blank[0] < last:
            self._warn(blank[0], f"left out, as it is blank here and in {labels.name}")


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


def _column_names(cells: Iterable[str]) -> list[str]:
    """Put names in lower case. A plural stands in for an input or an answer that is missing."""
    names = [cell.strip().lower() for cell in cells]
    missing = [each for each in (["input"], [LABEL, OUTPUT]) if not set(each) & set(names)]
    singular = {f"{name}s": name for each in missing for name in each}
    return [singular.get(name, name) for name in names]


def _decode_json(text: str) -> Any:
    try:
        return msgspec.json.decode(text)
    except msgspec.DecodeError:
        # Python's json module writes NaN, which is not JSON. Strings are left as they are.
        with_null = re.sub(r'("(?:[^"\\]|\\.)*")|NaN', lambda found: found[1] or "null", text)
    try:
        return msgspec.json.decode(with_null)
    except msgspec.DecodeError as error:
        raise ValueError(f"not a JSON object or array: {error}") from error


def _json_text(value: Any, has_marks: bool) -> str:
    """Convert a string, number or list of symbols to text. With `has_marks`, null is not scored."""
    if isinstance(value, str):
        return value.strip()
    if isinstance(value, int | float):
        return str(value)
    if value is None and has_marks:
        return UNANSWERED
    if not isinstance(value, list):
        raise ValueError(f"{msgspec.json.encode(value).decode()[:40]} is no string, number or list")
    try:
        text = " ".join(value)
    except TypeError:
        text = " ".join(_json_text(each, has_marks) for each in value)
    if "" in value or (value and text.count(" ") != len(value) - 1):
        raise ValueError("a symbol in a list is empty, or holds a space")
    return f"{text} "
