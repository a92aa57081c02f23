"""Turning the text of a user's data files into symbol indices, and finding the rare symbols.

A million words take little memory as Python strings, and sort fast. So an *encoded* word is a
string with one character for each symbol, whose code point is the symbol's index plus 1. Code
point 0 is padding. Labels are encoded in the same way.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from itertools import count, filterfalse

import numpy as np

from peanobench.io.data_rows import Rows, counted, listed, quoted
from peanobench.limits import MAX_DATA_SYMBOLS

CHUNK_SIZE = 20_000
# If a smaller share of the texts has a space, the spaces are taken for a mistake.
MIN_SPACED_SHARE = 0.25
# A value is rare if it is in one row, or in at most this share and this number of the rows.
RARE_SHARE, RARE_ROWS = 0.02, 10
# If a larger share of the rows has a rare value, then that is what the data is like.
MAX_ODD_SHARE = 0.25
MAX_NAMED_ROWS = 3

NUMBER = re.compile(r"[-+]?([0-9]{1,18}([.,][0-9]*)?|[.,][0-9]+)(e[-+]?[0-9]{1,2})?", re.I)

_has_space = re.compile(r"\s").search


class TooManySymbols(Exception):
    """The data has more distinct symbols or labels than the limit allows."""


class Vocabulary(dict[str, str]):
    """Gives each new symbol the next free character, for up to `limit` symbols."""

    def __init__(self, limit: int) -> None:
        super().__init__()
        self._limit = limit

    def __missing__(self, symbol: str) -> str:
        if len(self) == self._limit:
            raise TooManySymbols
        return self.setdefault(symbol, chr(len(self)))

    def encode(self, texts: list[str], split: Callable[[str], Iterable[str]]) -> list[str]:
        return ["".join(map(self.__getitem__, split(text))) for text in texts]


def parse_number(text: str) -> int | float | None:
    """Read a number with a decimal point or comma. Returns None if `text` is not one."""
    if not NUMBER.fullmatch(text):
        return None
    value = float(text.replace(",", "."))
    return int(value) if value.is_integer() else value


def encode_words(rows: Rows, answer: bool = False) -> tuple[list[str], list[str]]:
    """Find the alphabet of the inputs or the answers, and encode each as a word over it.

    Each character is a symbol, unless some text has a longer symbol between spaces. Then all
    texts are split at spaces.

    Returns:
        The sorted symbols, and the encoded word of each row.
    """
    table: Mapping[int, str | None]
    texts = rows.answers if answer else rows.inputs
    if any(map(_has_long_symbol, _chunks(texts))):
        _check_stray_space(rows, texts, answer)
        codes = Vocabulary(MAX_DATA_SYMBOLS)
        texts, symbols = codes.encode(texts, str.split), sorted(codes)
        table = {ord(codes[each]): chr(number) for number, each in enumerate(symbols, start=1)}
    else:
        characters = count_characters(texts)
        if len(symbols := sorted(filterfalse(str.isspace, characters))) > MAX_DATA_SYMBOLS:
            raise TooManySymbols
        table = dict.fromkeys(map(ord, characters)) | {
            ord(each): chr(number) for number, each in enumerate(symbols, start=1)
        }
    return symbols, translate_all(texts, table)


def translate_all(texts: list[str], table: Mapping[int, str | None]) -> list[str]:
    """Apply `str.translate` to each text. Joining them first saves the overhead of many calls."""
    before, after = (
        _unused_character(each) for each in (set(map(chr, table)), set(table.values()))
    )
    with_separator = {**table, ord(before): after}
    return [
        word
        for chunk in _chunks(texts)
        for word in before.join(chunk).translate(with_separator).split(after)
    ]


def count_characters(texts: list[str]) -> Counter[str]:
    counts = Counter[str]()
    for chunk in _chunks(texts):
        codes = np.frombuffer("".join(chunk).encode("utf-32-le", "surrogatepass"), dtype="<i4")
        found = np.bincount(codes)
        counts.update({chr(code): int(found[code]) for code in np.flatnonzero(found).tolist()})
    return counts


def find_rare(words: list[str]) -> dict[str, list[int]]:
    """Find the characters that stand out for being in few words. Returns the rows of each."""
    most = int(min(max(1, RARE_SHARE * len(words)), RARE_ROWS))
    longest = max(map(len, words))
    few = {each for each, total in count_characters(words).items() if total <= most * longest}
    rows_of = defaultdict(list)
    for row, word in enumerate(words if few else []):
        for each in few.intersection(word):
            rows_of[each].append(row)
    rare = {each: rows for each, rows in rows_of.items() if len(rows) <= most}
    return rare if len(set().union(*rare.values())) <= MAX_ODD_SHARE * len(words) else {}


def warn_of_rare(
    rows: Rows, noun: str, rare: Mapping[str, Sequence[int]], answer: bool, effect: str = ""
) -> None:
    """Name the lines of the rarest values. `rare` has the rows of each, under its name."""
    names_at = defaultdict(list)
    for name in sorted(rare, key=lambda name: (len(rare[name]), rare[name][0], name)):
        names_at[rare[name][0], len(rare[name])].append(name)
    for (row, found), names in list(names_at.items())[:MAX_NAMED_ROWS]:
        subject = f"{noun}s {listed(map(quoted, names))} are" if names[1:] else None
        where = f"only {found} rows" if found > 1 else "no other row"
        rows.warn(
            row,
            f"the {subject or f'{noun} {quoted(names[0])} is'} in {where}{effect}. "
            "If that is meant, set task.allow_rare=true",
            answer,
        )
    if others := [row for row, _ in list(names_at)[MAX_NAMED_ROWS:]]:
        places = listed((rows.place(row, answer) for row in others), separator="; ")
        rows.warnings.append(f"rare {noun}s are in {counted(len(others), 'more row')}: {places}")


def _unused_character(characters: Container[str | None]) -> str:
    return next(each for each in map(chr, count()) if each not in characters)


def _has_long_symbol(texts: list[str]) -> bool:
    """Whether any text that has a space also has two other characters in a row."""
    spaced = " ".join(filter(_has_space, texts))
    # NumPy rules out most data much faster than the regular expression does.
    not_space = np.frombuffer(spaced.encode("ascii", "replace"), dtype=np.uint8) != ord(" ")
    return bool((not_space[1:] & not_space[:-1]).any()) and re.search(r"\S\S", spaced) is not None


def _check_stray_space(rows: Rows, texts: list[str], answer: bool) -> None:
    """If only a few texts have spaces, splitting at spaces would make each other one a symbol."""
    longer = [text for text in texts if len(text) > 1]
    if sum(1 for _ in filter(_has_space, longer)) < MIN_SPACED_SHARE * len(longer):
        row = next(row for row, text in enumerate(texts) if _has_long_symbol([text]))
        raise rows.error(
            row,
            f"{quoted(texts[row])} has long symbols between spaces, and most rows have no space; "
            "remove it, or write lists in JSON Lines",
            answer,
        )


def _chunks(texts: list[str]) -> Iterator[list[str]]:
    for start in range(0, len(texts), CHUNK_SIZE):
        yield texts[start : start + CHUNK_SIZE]
