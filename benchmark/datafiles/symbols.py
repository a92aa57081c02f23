"""From text to symbols.

A million words take little room as strings, and sort fast. So a word is held as a string with one
character for each symbol, whose code is the symbol's index plus 1. Code 0 is padding.
"""

import re
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from itertools import count, filterfalse

import numpy as np

from peanobench.limits import MAX_DATA_SYMBOLS

AT_ONCE = 20_000
FEWEST_SPACED = 0.25

has_space = re.compile(r"\s").search


class TooManySymbols(Exception):
    pass


class StraySpace(Exception):
    """One of few texts with spaces would make a single symbol of each of the others."""

    def __init__(self, column: int, row: int) -> None:
        self.column, self.row = column, row


def coded(columns: Sequence[list[str]]) -> tuple[list[str], list[list[str]]]:
    """The symbols in order, and the texts as words of them.

    Symbols are single characters, unless some text has a longer one between spaces.
    """
    table: Mapping[int, str | None]
    if any(map(_has_long_symbol, _chunks(columns))):
        _refuse_stray_space(columns)
        codes = Codes(MAX_DATA_SYMBOLS)
        columns, symbols = [codes.words(column, str.split) for column in columns], sorted(codes)
        table = {ord(codes[each]): chr(number) for number, each in enumerate(symbols, start=1)}
    else:
        characters = {each for chunk in _chunks(columns) for each in _characters("".join(chunk))}
        if len(symbols := sorted(filterfalse(str.isspace, characters))) > MAX_DATA_SYMBOLS:
            raise TooManySymbols
        table = dict.fromkeys(map(ord, characters)) | {
            ord(each): chr(number) for number, each in enumerate(symbols, start=1)
        }
    return symbols, [translated(column, table) for column in columns]


class Codes(dict[str, str]):
    """A character for each of up to `most` symbols, in the order in which they are met."""

    def __init__(self, most: int) -> None:
        super().__init__()
        self._most = most

    def __missing__(self, symbol: str) -> str:
        if len(self) == self._most:
            raise TooManySymbols
        return self.setdefault(symbol, chr(len(self)))

    def words(self, texts: list[str], split: Callable[[str], Iterable[str]]) -> list[str]:
        return ["".join(map(self.__getitem__, split(text))) for text in texts]


def translated(texts: list[str], table: Mapping[int, str | None]) -> list[str]:
    """Many at once, since each call has to look the table over again."""
    before, after = (_unused(each) for each in (set(map(chr, table)), set(table.values())))
    both = {**table, ord(before): after}
    return [
        w for chunk in _chunks([texts]) for w in before.join(chunk).translate(both).split(after)
    ]


def _characters(text: str) -> Iterable[str]:
    codes = np.frombuffer(text.encode("utf-32-le"), dtype="<i4")
    return map(chr, np.flatnonzero(np.bincount(codes)).tolist())


def _unused(characters: Container[str | None]) -> str:
    return next(each for each in map(chr, count()) if each not in characters)


def _has_long_symbol(texts: list[str]) -> bool:
    spaced = " ".join(filter(has_space, texts))
    # This is quicker than the search, and seldom leaves it anything to do.
    solid = np.frombuffer(spaced.encode("ascii", "replace"), dtype=np.uint8) != ord(" ")
    return bool((solid[1:] & solid[:-1]).any()) and re.search(r"\S\S", spaced) is not None


def _refuse_stray_space(columns: Sequence[list[str]]) -> None:
    longer = [text for column in columns for text in column[:AT_ONCE] if len(text) > 1]
    if sum(1 for _ in filter(has_space, longer)) < FEWEST_SPACED * len(longer):
        for index, column in enumerate(columns):
            for row, text in enumerate(column):
                if _has_long_symbol([text]):
                    raise StraySpace(index, row)


def _chunks(columns: Sequence[list[str]]) -> Iterator[list[str]]:
    for column in columns:
        for start in range(0, len(column), AT_ONCE):
            yield column[start : start + AT_ONCE]
