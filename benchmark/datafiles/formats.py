"""The rows of a source, in whichever format its content shows."""

import re
from collections.abc import Iterator
from contextlib import closing
from itertools import zip_longest
from pathlib import Path
from typing import Any

import msgspec

from peanobench.datafiles.layout import Source
from peanobench.datafiles.lines import LABEL, Row, bad_row, numbered, quoted
from peanobench.datafiles.tables import answer_column, find_header, table_rows
from peanobench.errors import BadInput
from peanobench.io.files import opened

ABBADINGO_HEADER = re.compile(r"([0-9]{1,18})\s+[0-9]+")
PAIR = re.compile(r".*:\s*(true|false|[01](\.0*)?)", re.I)


def rows_of(source: Source) -> Iterator[Row]:
    if len(source.files) > 1:
        return _flare(*source.files)
    (file,) = source.files
    with closing(numbered(file)) as lines:
        line, first = next(lines, (0, ""))
    if not first:
        raise BadInput(f"{file} is empty")
    if first.startswith("{") and first.endswith("}"):
        return _json_lines(file)
    if (header := find_header(file)) is not None and "input" in header[2]:
        return table_rows(file, header)
    if PAIR.fullmatch(first):
        return _pairs(file)
    if ABBADINGO_HEADER.fullmatch(first):
        return _abbadingo(file)
    if header is not None:
        return table_rows(file, header)
    raise bad_row(
        file,
        line,
        f"{quoted(first)} is no header with the columns 'input' and 'label' or 'output'. "
        "Nor is it JSON Lines, Abbadingo or word:True",
    )


def _json_lines(file: Path) -> Iterator[Row]:
    decode = msgspec.json.Decoder(dict[str, Any]).decode
    known: dict[tuple[str, ...], tuple[str, dict[str, str]]] = {}
    for line, text in numbered(file):
        try:
            fields = decode(text)
        except (msgspec.DecodeError, RecursionError) as error:
            raise bad_row(file, line, f"not a JSON object: {error}") from error
        if (keys := tuple(fields)) not in known:
            names = [key.strip().lower() for key in keys]
            known[keys] = answer_column(file, line, names), dict(zip(names, keys, strict=True))
        column, key_of = known[keys]
        level = str(fields[key_of["level"]]) if "level" in key_of else None
        try:
            yield line, level, _text(fields[key_of["input"]]), column, _text(fields[key_of[column]])
        except ValueError as error:
            raise bad_row(file, line, str(error)) from error


def _text(value: Any) -> str:
    if isinstance(value, str):
        return value.strip()
    if isinstance(value, int | float):
        return str(value)
    if not isinstance(value, list):
        raise ValueError(f"{msgspec.json.encode(value).decode()[:40]} is no string, number or list")
    try:
        text = " ".join(value)
    except TypeError:
        text = " ".join(map(_text, value))
    if "" in value or (value and text.count(" ") != len(value) - 1):
        raise ValueError("a symbol in a list is empty, or holds a space")
    return f"{text} "


def _pairs(file: Path) -> Iterator[Row]:
    for line, text in numbered(file):
        word, colon, label = text.rpartition(":")
        if not colon:
            raise bad_row(file, line, f"{quoted(text)} is not word:True or word:False")
        yield line, None, word.strip(), LABEL, label.strip()


def _abbadingo(file: Path) -> Iterator[Row]:
    """After a header of the numbers of words and symbols: a label, a length and the symbols."""
    lines, count = numbered(file), 0
    header_line, header = next(lines)
    for line, text in lines:
        label, *rest = text.split()
        if not rest or rest[0] != str(len(rest) - 1):
            raise bad_row(
                file, line, f"{quoted(text)} is not a label, a length and so many symbols"
            )
        if label == "-1":
            raise bad_row(file, line, "the word has no label, which Abbadingo writes as -1")
        count += 1
        yield line, None, " ".join(rest[1:]) + " ", LABEL, label
    if count != (promised := int(header.split()[0])):
        raise bad_row(file, header_line, f"it announces {promised:,} words, and {count:,} follow")


def _flare(words: Path, labels: Path) -> Iterator[Row]:
    """A blank line is the empty word, if it has a label."""
    with opened(words) as word_lines, opened(labels) as label_lines:
        for line, (word, label) in enumerate(zip_longest(word_lines, label_lines), start=1):
            if label := (label or "").strip():
                if word is None:
                    raise bad_row(labels, line, f"a label past the end of {words.name}")
                yield line, None, word.strip() + " ", LABEL, label
            elif word and word.strip():
                raise bad_row(words, line, f"the word has no label in {labels.name}")
