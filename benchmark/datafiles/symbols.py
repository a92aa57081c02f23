"""From text to symbols.

A million words take little room as strings, and sort fast. So a word is held as a string with one
character for each symbol, whose code is the symbol's index plus 1. Code 0 is padding.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import count, islice

import numpy as np

from peanobench.core.data import Ints
from peanobench.core.limits import MAX_DATA_SYMBOLS

AT_ONCE = 20_000


class TooManySymbols(Exception):
    pass


def coded(columns: Sequence[list[str]]) -> tuple[list[str], list[list[str]]]:
    """The symbols in order, and the texts as words of them.

    Symbols are single characters, unless some text has a longer one between spaces.
    """
    if any(map(_has_long_symbol, _chunks(columns))):
        return split_at_spaces(columns)
    characters = {each for chunk in _chunks(columns) for each in set("".join(chunk))}
    symbols = _in_order([each for each in characters if not each.isspace()])
    table = dict.fromkeys(map(ord, characters)) | {ord(s): n for n, s in enumerate(symbols, 1)}
    return symbols, [[text.translate(table) for text in column] for column in columns]


def split_at_spaces(columns: Sequence[list[str]]) -> tuple[list[str], list[list[str]]]:
    """As `coded`, whatever the symbols' lengths."""
    codes: dict[str, str] = defaultdict(map(chr, islice(count(), MAX_DATA_SYMBOLS + 1)).__next__)
    # Running out of codes ends a word early, and `_in_order` then refuses them all.
    met = [["".join(map(codes.__getitem__, text.split())) for text in each] for each in columns]
    symbols = _in_order(list(codes))
    table = {ord(codes[symbol]): number for number, symbol in enumerate(symbols, start=1)}
    return symbols, [[word.translate(table) for word in column] for column in met]


def as_array(words: Sequence[str], dtype: type[np.signedinteger]) -> Ints:
    """Indices, padded with -1."""
    width = max(map(len, words), default=0)
    indices = np.empty((len(words), width), dtype=dtype)
    for start in range(0, len(words) if width else 0, AT_ONCE):
        part = np.array(words[start : start + AT_ONCE], dtype=f"U{width}")
        indices[start : start + AT_ONCE] = part.view(np.int32).reshape(-1, width) - 1
    return indices


def _in_order(symbols: list[str]) -> list[str]:
    if len(symbols) > MAX_DATA_SYMBOLS:
        raise TooManySymbols
    return sorted(symbols)


def _has_long_symbol(texts: list[str]) -> bool:
    spaced = filter(re.compile(r"\s").search, texts)
    return re.search(r"\S\S", " ".join(spaced)) is not None


def _chunks(columns: Sequence[list[str]]) -> Iterator[list[str]]:
    for column in columns:
        for start in range(0, len(column), AT_ONCE):
            yield column[start : start + AT_ONCE]
