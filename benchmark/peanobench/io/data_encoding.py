"""Turning the text of a user's data files into symbol and label indices.

A million words take little memory as Python strings, and sort fast. So an *encoded* word is a
string with one character for each symbol, whose code point is the symbol's index plus 1. Code
point 0 is padding. Labels are encoded in the same way.
"""

import re
from collections import Counter
from collections.abc import Callable, Collection, Container, Iterable, Iterator, Mapping, Sequence
from itertools import chain, count, filterfalse

import numpy as np

from peanobench.data import UNANSWERED
from peanobench.errors import BadInput
from peanobench.io.data_formats import RawLevel, quoted
from peanobench.limits import MAX_DATA_SYMBOLS, MAX_NUMERAL

CHUNK_SIZE = 20_000
# If a smaller share of the texts has a space, the spaces are taken for a mistake.
MIN_SPACED_SHARE = 0.25
# How many rows of each level decide whether labels are per word or per position.
ROWS_TO_DETECT_FORM = 1000
UNSCORED = "\0"

NUMBER = re.compile(r"[-+]?([0-9]{1,18}([.,][0-9]*)?|[.,][0-9]+)(e[-+]?[0-9]{1,2})?", re.I)
TRUE_FALSE = {"true": 1, "false": 0}
# These are truth values only if no other name is a label.
YES_NO = {"yes": 1, "no": 0}
# These names sort first, because a task's first label is the one that rejects a word.
REJECTING = ("no", "n", "f", "reject", "rejected", "invalid", "negative", "neg", "-")

Label = int | float | str
"""A label's value, whatever its spelling: "1", "1.0" and "True" are all 1."""

_has_space = re.compile(r"\s").search


class TooManySymbols(Exception):
    """The data has more distinct symbols or labels than the limit allows."""


class StraySpace(Exception):
    """Only a few texts have spaces. Splitting at spaces would make each other text one symbol."""

    def __init__(self, column: int, row: int) -> None:
        self.column, self.row = column, row


class _Vocabulary(dict[str, str]):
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


def encode_words(columns: Sequence[list[str]]) -> tuple[list[str], list[list[str]]]:
    """Find the alphabet of some texts, and encode each text as a word over it.

    Each character is a symbol, unless some text has a longer symbol between spaces. Then all
    texts are split at spaces.

    Args:
        columns: A list of texts for each level.

    Returns:
        The sorted symbols, and the encoded words of each level.
    """
    table: Mapping[int, str | None]
    if any(map(_has_long_symbol, _chunks(columns))):
        _check_stray_space(columns)
        codes = _Vocabulary(MAX_DATA_SYMBOLS)
        columns, symbols = [codes.encode(column, str.split) for column in columns], sorted(codes)
        table = {ord(codes[each]): chr(number) for number, each in enumerate(symbols, start=1)}
    else:
        characters = {
            each for chunk in _chunks(columns) for each in _distinct_characters("".join(chunk))
        }
        if len(symbols := sorted(filterfalse(str.isspace, characters))) > MAX_DATA_SYMBOLS:
            raise TooManySymbols
        table = dict.fromkeys(map(ord, characters)) | {
            ord(each): chr(number) for number, each in enumerate(symbols, start=1)
        }
    return symbols, [_translate_all(column, table) for column in columns]


def _translate_all(texts: list[str], table: Mapping[int, str | None]) -> list[str]:
    """Apply `str.translate` to each text. Joining them first saves the overhead of many calls."""
    before, after = (
        _unused_character(each) for each in (set(map(chr, table)), set(table.values()))
    )
    with_separator = {**table, ord(before): after}
    return [
        word
        for chunk in _chunks([texts])
        for word in before.join(chunk).translate(with_separator).split(after)
    ]


def _distinct_characters(text: str) -> Iterable[str]:
    codes = np.frombuffer(text.encode("utf-32-le"), dtype="<i4")
    return map(chr, np.flatnonzero(np.bincount(codes)).tolist())


def _unused_character(characters: Container[str | None]) -> str:
    return next(each for each in map(chr, count()) if each not in characters)


def _has_long_symbol(texts: list[str]) -> bool:
    """Whether any text that has a space also has two other characters in a row."""
    spaced = " ".join(filter(_has_space, texts))
    # NumPy rules out most data much faster than the regular expression does.
    not_space = np.frombuffer(spaced.encode("ascii", "replace"), dtype=np.uint8) != ord(" ")
    return bool((not_space[1:] & not_space[:-1]).any()) and re.search(r"\S\S", spaced) is not None


def _check_stray_space(columns: Sequence[list[str]]) -> None:
    longer = [text for column in columns for text in column[:CHUNK_SIZE] if len(text) > 1]
    if sum(1 for _ in filter(_has_space, longer)) < MIN_SPACED_SHARE * len(longer):
        for index, column in enumerate(columns):
            for row, text in enumerate(column):
                if _has_long_symbol([text]):
                    raise StraySpace(index, row)


def _chunks(columns: Sequence[list[str]]) -> Iterator[list[str]]:
    for column in columns:
        for start in range(0, len(column), CHUNK_SIZE):
            yield column[start : start + CHUNK_SIZE]


def detect_form(levels: Sequence[RawLevel], words: Sequence[list[str]]) -> str:
    """Return "positions" if the data has a label for each position of a word, and else "word".

    Most rows decide, so that the few which disagree can later be reported as errors.
    """
    rows = _lengths_and_answers(levels, words)
    return "positions" if _labels_are_lists(rows) or _labels_are_characters(rows) else "word"


def _lengths_and_answers(
    levels: Sequence[RawLevel], words: Sequence[list[str]]
) -> list[tuple[int, str]]:
    """Sample (word length, answer) pairs. On words under two symbols, both forms look alike."""
    return [
        (len(word), answer)
        for level, level_words in zip(levels, words, strict=True)
        for word, answer in zip(level_words[:ROWS_TO_DETECT_FORM], level.answers, strict=False)
        if len(word) > 1
    ]


def _labels_are_lists(rows: list[tuple[int, str]]) -> bool:
    """Whether most answers look like "0 1 1" or "[0, 1, 1]"."""

    def is_list(length: int, parts: list[str]) -> bool:
        numbers = len(parts) > 1 and None not in map(parse_number, parts)
        return len(parts) in (length, length + 1) or numbers

    return 2 * sum(is_list(length, _split_list(answer)) for length, answer in rows) > len(rows)


def _labels_are_characters(rows: list[tuple[int, str]]) -> bool:
    """Whether nearly all answers look like "011", with a character for each position."""
    fitting = [answer for length, answer in rows if len(answer) in (length, length + 1)]
    # "1.0" or "true" may happen to be as long as the words, so require more than two values.
    values = set(_parse_labels({each for each in fitting if not each.isdecimal()}).values())
    values |= {each for each in fitting if each.isdecimal()}
    return len(fitting) > 0.9 * len(rows) and len(values) > 2


def encode_labels(
    form: str, levels: Sequence[RawLevel], words: Sequence[list[str]]
) -> tuple[tuple[str, ...] | None, list[list[str]]]:
    """Find the set of labels, and encode each row's answer.

    Args:
        form: "word" or "positions".
        levels: The rows of each level.
        words: The encoded inputs of those rows.

    Returns:
        The names of the labels, or None if they are the numerals 0, 1, 2, ...; and the encoded
        targets of each level.
    """
    split: Callable[[str], Sequence[str]] = _single_label
    if form == "positions":
        rows = _lengths_and_answers(levels, words)
        by_character = _labels_are_characters(rows) and not _labels_are_lists(rows)
        split = list if by_character else _split_list
    # First encode each spelling, so that it is parsed only once.
    codes = _Vocabulary(MAX_NUMERAL)
    answers = [codes.encode(level.answers, split) for level in levels]
    parsed = _parse_labels([each for each in codes if form == "word" or each != UNANSWERED])
    label_of = {codes[spelling]: label for spelling, label in parsed.items()}
    _check_stray_labels(levels, answers, label_of)
    labels = _sort_labels(set(label_of.values()))
    first, last = ([label_of.get(each, 0) for each in set("".join(answers[i]))] for i in (0, -1))
    if numerals := _are_numerals(labels, first, last):
        labels = list(range(int(labels[-1]) + 1))
    elif len(labels) > MAX_DATA_SYMBOLS:
        raise BadInput(
            f"{levels[0].files[-1]}: {len(labels):,} labels are past the limit of "
            f"{MAX_DATA_SYMBOLS:,}; if they are sequences, name their column 'output'"
        )
    code_of = {label: chr(number) for number, label in enumerate(labels, start=1)}
    table = {
        ord(each): code_of[label_of[each]] if each in label_of else UNSCORED
        for each in codes.values()
    }
    targets = []
    for level, level_words, column in zip(levels, words, answers, strict=True):
        encoded = _translate_all(column, table)
        targets.append(
            _align_to_prefixes(level, level_words, encoded) if form == "positions" else encoded
        )
    return None if numerals else tuple(map(str, labels)), targets


def parse_number(text: str) -> int | float | None:
    """Read a number with a decimal point or comma. Returns None if `text` is not one."""
    if not NUMBER.fullmatch(text):
        return None
    value = float(text.replace(",", "."))
    return int(value) if value.is_integer() else value


def _single_label(answer: str) -> list[str]:
    return [answer.strip()]


def _split_list(answer: str) -> list[str]:
    """Split "0 1 1", or "[0, 1, 1]" as a data frame writes it."""
    if answer[:1] == "[" and re.fullmatch(r"\[\]|\[[^][]*[^][\s]\]", answer):
        return [each.strip(" '\"") for each in answer[1:-1].split(",") if each]
    return answer.split()


def _parse_labels(spellings: Collection[str]) -> dict[str, Label]:
    parsed = {spelling: _parse_label(spelling) for spelling in spellings}
    if set(parsed.values()) <= {0, 1, *YES_NO}:
        return {spelling: YES_NO.get(str(each), each) for spelling, each in parsed.items()}
    return parsed


def _parse_label(spelling: str) -> Label:
    if (number := parse_number(spelling)) is not None:
        return number
    # A lone letter is more likely a symbol, whose case matters.
    name = spelling.lower() if len(spelling) > 1 else spelling
    return TRUE_FALSE.get(name, name)


def _sort_labels(labels: Collection[Label]) -> list[Label]:
    """Numbers in increasing order, then the names that reject a word, then all other names."""
    numbers = sorted(each for each in labels if not isinstance(each, str))
    names = sorted(each for each in labels if isinstance(each, str))
    return [*numbers, *sorted(names, key=lambda name: name.lower() not in REJECTING)]


def _check_stray_labels(
    levels: Sequence[RawLevel], answers: list[list[str]], label_of: dict[str, Label]
) -> None:
    """Reject an empty label, or a name among mostly numbers: it is a typo and not a class."""
    names = {code for code, label in label_of.items() if isinstance(label, str)}
    strays = {code for code in names if not label_of[code]}
    if 0 < len(names) < len(label_of):
        counts = Counter(chain.from_iterable(map("".join, answers)))
        strays = names if 2 * sum(counts[code] for code in names) < counts.total() else strays
    for level, column in zip(levels, answers, strict=True):
        for row, codes in enumerate(column if strays else []):
            if stray := next((code for code in codes if code in strays), None):
                name = str(label_of[stray])
                cause = f"the label {quoted(name)} is no number or truth value, as most are"
                raise level.answer_error(row, cause if name else "the label is missing")


def _are_numerals(labels: list[Label], first: list[Label], last: list[Label]) -> bool:
    """Whether the labels are counts that grow from the `first` level to the `last`.

    Those must not be treated as classes: no network could predict a class that it never saw.
    """
    natural = all(isinstance(each, int) and 0 <= each <= MAX_NUMERAL for each in labels)
    if not natural or len(labels) <= 2:
        return False
    return max(map(int, last), default=0) > max(map(int, first), default=0)


def _align_to_prefixes(level: RawLevel, words: list[str], targets: list[str]) -> list[str]:
    """Give a word of T symbols T + 1 targets. If the empty prefix has none, it is not scored."""
    for row, (word, target) in enumerate(zip(words, targets, strict=True)):
        if len(target) == len(word):
            targets[row] = UNSCORED + target
        elif len(target) != len(word) + 1:
            raise level.answer_error(row, f"{len(target)} labels for {len(word)} symbols")
    return targets
