"""A user's data files as integer arrays, for `task=files`.

The result depends on the examples alone, and not on the files' format or the order of their rows.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from operator import ne
from pathlib import Path
from typing import Self
from unicodedata import normalize

import numpy as np

from peanobench import limits
from peanobench.data import PAD, Flags, Ints, Space, stored_space
from peanobench.errors import BadInput
from peanobench.io.data_encoding import (
    UNSCORED,
    StraySpace,
    TooManySymbols,
    detect_form,
    encode_labels,
    encode_words,
    parse_number,
)
from peanobench.io.data_formats import (
    OUTPUT,
    RawLevel,
    Source,
    find_sources,
    line_error,
    quoted,
    read_rows,
)
from peanobench.limits import MAX_DATA_ROWS, MAX_HORIZON
from peanobench.utils import digest


@dataclass(frozen=True, eq=False)
class Ragged:
    """n sequences of different lengths, stored without padding.

    Attributes:
        indices: All the sequences end to end, of shape (lengths.sum(),).
        lengths: The length of each, of shape (n,).
    """

    # The names of these fields are hashed into `Dataset.version`, and so into record ids.
    indices: Ints
    lengths: Ints

    @classmethod
    def from_encoded(cls, words: list[str]) -> Self:
        """Build one from the encoded words of `data_encoding`."""
        codes = np.frombuffer("".join(words).encode("utf-32-le", "surrogatepass"), dtype="<i4")
        indices = codes.astype("<i2" if codes.max(initial=0) < 2**15 else "<i4")
        indices += PAD
        return cls(indices, np.fromiter(map(len, words), dtype="<i4"))

    def padded(self, chosen: Flags) -> Ints:
        """Return the sequences that the (n,) mask `chosen` selects, as rows padded with `PAD`."""
        lengths = self.lengths[chosen]
        inside = np.arange(lengths.max()) < lengths[:, None]
        padded = np.full(inside.shape, PAD, dtype=self.indices.dtype)
        padded[inside] = self.indices[np.repeat(chosen, self.lengths)]
        return padded


@dataclass(frozen=True, eq=False)
class Level:
    """The examples of one level, sorted by word. `is_first` marks the first copy of each word."""

    words: Ragged
    targets: Ragged
    is_first: Flags


@dataclass(frozen=True)
class Dataset:
    """All the levels, starting with level 1. `version` is a hash of their content."""

    space: Space
    levels: list[Level]
    version: str


def read_dataset(path: Path, form: str | None = None) -> Dataset:
    """Read the levels at `path`. The result is cached until a file changes.

    Args:
        path: A folder with a file for each level, or one file with a `level` column.
        form: "word", "positions" or "seq2seq". By default it is detected from the answers.

    Raises:
        BadInput: If the data cannot be used. The message names the file and line.
    """
    sources = tuple(find_sources(path))
    stats = (file.stat() for source in sources for file in source.files)
    stamps = tuple((each.st_ino, each.st_size, each.st_ctime_ns) for each in stats)
    cached = _cache_by_form(path, sources, stamps)
    if form not in cached:
        dataset = _build_dataset(path, sources, form)
        cached[form] = cached[dataset.space.form] = dataset
    return cached[form]


@lru_cache(maxsize=2)
def _cache_by_form(*key: object) -> dict[str | None, Dataset]:
    """Return the same dict for the same `key`. A sweep asks for its data many times."""
    return {}


def _build_dataset(path: Path, sources: tuple[Source, ...], form: str | None) -> Dataset:
    raw, column = _read_raw_levels(path, sources)
    labels: tuple[str, ...] | None
    try:
        symbols, words = _encode_columns(raw, [level.inputs for level in raw])
        form = form or ("seq2seq" if column == OUTPUT else detect_form(raw, words))
        if form == "seq2seq":
            output_symbols, targets = _encode_columns(raw, [level.answers for level in raw])
            labels = tuple(output_symbols)
        else:
            labels, targets = encode_labels(form, raw, words)
    except TooManySymbols:
        raise BadInput(f"{path} is past the limit of {limits.MAX_DATA_SYMBOLS:,} symbols") from None
    if not symbols:
        raise BadInput(f"{path} has no input but the empty word")
    space = Space(form, tuple(symbols), labels)
    levels = [_build_level(form, *each) for each in zip(raw, words, targets, strict=True)]
    content = [[vars(level.words), vars(level.targets)] for level in levels]
    return Dataset(space, levels, digest([stored_space(space), content]))


def _read_raw_levels(path: Path, sources: Iterable[Source]) -> tuple[list[RawLevel], str]:
    """Return the rows of levels 1, 2, ..., and the name of the column that holds the answers."""
    levels: dict[int, RawLevel] = {}
    # Short answers repeat a lot, and keeping one copy of each saves much memory.
    shared: dict[str, str] = {}
    count, first_column = 0, None
    for source in sources:
        file, by_text = source.files[0], dict[str | None, RawLevel]()
        for line, level, word, column, answer in read_rows(source):
            if (rows := by_text.get(level)) is None:
                number = _parse_level(source, line, level)
                rows = by_text[level] = levels.setdefault(number, RawLevel(source.files))
            if column != (first_column := first_column or column):
                raise line_error(file, line, f"'{column}' here, but '{first_column}' before")
            if (count := count + 1) > MAX_DATA_ROWS:
                raise BadInput(f"{path} is past the limit of {MAX_DATA_ROWS:,} rows")
            rows.lines.append(line)
            rows.inputs.append(normalize("NFC", word))
            answer = normalize("NFC", answer)
            rows.answers.append(shared.setdefault(answer, answer) if len(answer) < 9 else answer)
        if not by_text:
            raise BadInput(f"{file} has no examples")
    last = max(levels)
    if missing := [level for level in range(1, last) if level not in levels]:
        raise BadInput(f"{path} has no level {missing[0]}, though it goes up to level {last}")
    if last == 1:
        raise BadInput(f"{path} has only level 1, which leaves no level 2 to test on")
    return [levels[level] for level in range(1, last + 1)], str(first_column)


def _parse_level(source: Source, line: int, text: str | None) -> int:
    """Return a row's level: from the `text` of its `level` column, or else from the file's name."""
    file = source.files[0]
    if text is None:
        if source.level is None:
            cause = "no column 'level'; add one, or give a folder with a file for each level"
            raise line_error(file, line, cause)
        level = source.level
    elif isinstance(number := parse_number(text.strip()), int):
        level = number
    else:
        raise line_error(file, line, f"the level {quoted(text)} is not a whole number")
    if not 1 <= level <= MAX_HORIZON:
        cause = f"level {level} is outside the limits of 1 and {MAX_HORIZON:,}"
        raise line_error(file, line, cause)
    if source.level not in (None, level):
        raise line_error(file, line, f"level {level} in the file of level {source.level}")
    return level


def _encode_columns(
    raw: list[RawLevel], columns: list[list[str]]
) -> tuple[list[str], list[list[str]]]:
    """Call `encode_words`, and report a stray space with its file and line."""
    try:
        return encode_words(columns)
    except StraySpace as stray:
        raise raw[stray.column].input_error(
            stray.row,
            f"{quoted(columns[stray.column][stray.row])} has long symbols between spaces, and most "
            "rows have no space; remove it, or write lists in JSON Lines",
        ) from None


def _build_level(form: str, raw: RawLevel, words: list[str], targets: list[str]) -> Level:
    """Sort a level's encoded rows, and check that copies of a word have the same target."""
    for column in words, targets:
        _check_size(raw, column)
    rows = sorted(range(len(words)), key=words.__getitem__)
    if form == "positions" and not (rows := [row for row in rows if targets[row].strip(UNSCORED)]):
        raise raw.answer_error(0, "no position of this level has a label")
    words, targets = (list(map(column.__getitem__, rows)) for column in (words, targets))
    is_first = np.array([True, *map(ne, words, words[1:])])
    for copy in np.flatnonzero(~is_first).tolist():
        if targets[copy] != targets[copy - 1]:
            first, row = rows[copy - 1 : copy + 1]
            raise raw.answer_error(
                row,
                f"conflicting labels: {quoted(raw.inputs[row])} has {quoted(raw.answers[row])} "
                f"here, and {quoted(raw.answers[first])} on line {raw.lines[first]}",
            )
    return Level(Ragged.from_encoded(words), Ragged.from_encoded(targets), is_first)


def _check_size(raw: RawLevel, column: list[str]) -> None:
    longest = max(column, key=len)
    if len(longest) > limits.MAX_INPUT_SYMBOLS:
        cause = f"{len(longest):,} symbols are past the limit of {limits.MAX_INPUT_SYMBOLS:,}"
    elif len(longest) * len(column) > limits.MAX_DATA_CELLS:
        cause = (
            f"padded to these {len(longest):,} symbols, the level's {len(column):,} rows are past "
            f"the limit of {limits.MAX_DATA_CELLS:,} symbols"
        )
    else:
        return
    raise raw.input_error(column.index(longest), cause)
