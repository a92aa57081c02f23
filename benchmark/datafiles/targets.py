"""The column `label`: whether it has one for each word or for each position, and which they are."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import chain

from peanobench.data import UNANSWERED
from peanobench.datafiles.gathering import Typed
from peanobench.datafiles.labels import Meaning, in_order, meanings, number_in
from peanobench.datafiles.lines import quoted
from peanobench.datafiles.symbols import Codes, translated
from peanobench.errors import BadInput
from peanobench.limits import MAX_DATA_SYMBOLS, MAX_NUMERAL

Split = Callable[[str], Sequence[str]]

# The form is judged by this many rows of each level.
LOOKED_AT = 1000
UNSCORED = "\0"


def form_of(levels: Sequence[Typed], words: Sequence[list[str]]) -> str:
    """By what most rows show, so that the rest can be named as bad."""
    rows = _telling_rows(levels, words)
    return "positions" if _are_spaced(rows) or _are_characters(rows) else "word"


def coded_labels(
    form: str, levels: Sequence[Typed], words: Sequence[list[str]]
) -> tuple[tuple[str, ...] | None, list[list[str]]]:
    """The labels, or None for numerals, and each row's targets coded as words are."""
    split: Split = _whole
    if form == "positions":
        rows = _telling_rows(levels, words)
        split = list if _are_characters(rows) and not _are_spaced(rows) else _parts
    codes = Codes(MAX_NUMERAL)
    to_override = [codes.words(level.answers, split) for level in levels]
    found = meanings([each for each in codes if form == "word" or each != UNANSWERED])
    meant = {codes[spelling]: meaning for spelling, meaning in found.items()}
    _refuse_strays(levels, to_override, meant)
    labels = in_order(set(meant.values()))
    first, last = ([meant.get(each, 0) for each in set("".join(to_override[at]))] for at in (0, -1))
    if numerals := _are_numerals(labels, first, last):
        labels = list(range(int(labels[-1]) + 1))
    elif len(labels) > MAX_DATA_SYMBOLS:
        raise BadInput(
            f"{levels[0].files[-1]}: {len(labels):,} labels are past the limit of "
            f"{MAX_DATA_SYMBOLS:,}; if they are sequences, name their column 'output'"
        )
    code_of = {label: chr(number) for number, label in enumerate(labels, start=1)}
    table = {
        ord(each): code_of[meant[each]] if each in meant else UNSCORED for each in codes.values()
    }
    targets = []
    for level, own, column in zip(levels, words, to_override, strict=True):
        made = translated(column, table)
        targets.append(_by_prefix(level, own, made) if form == "positions" else made)
    return None if numerals else tuple(map(str, labels)), targets


def _whole(answer: str) -> list[str]:
    return [answer.strip()]


def _parts(answer: str) -> list[str]:
    """A data frame writes a list as [0, 1, 1]."""
    if answer[:1] == "[" and re.fullmatch(r"\[\]|\[[^][]*[^][\s]\]", answer):
        return [each.strip(" '\"") for each in answer[1:-1].split(",") if each]
    return answer.split()


def _telling_rows(levels: Sequence[Typed], words: Sequence[list[str]]) -> list[tuple[int, str]]:
    return [
        (len(word), answer)
        for level, own in zip(levels, words, strict=True)
        for word, answer in zip(own[:LOOKED_AT], level.answers, strict=False)
        if len(word) > 1
    ]


def _are_spaced(rows: list[tuple[int, str]]) -> bool:
    def is_list(length: int, parts: list[str]) -> bool:
        numbers = len(parts) > 1 and None not in map(number_in, parts)
        return len(parts) in (length, length + 1) or numbers

    return 2 * sum(is_list(length, _parts(answer)) for length, answer in rows) > len(rows)


def _are_characters(rows: list[tuple[int, str]]) -> bool:
    fitting = [answer for length, answer in rows if len(answer) in (length, length + 1)]
    # "1.0" or "true" may happen to be as long as the words.
    kinds = set(meanings({each for each in fitting if not each.isdecimal()}).values())
    kinds |= {each for each in fitting if each.isdecimal()}
    return len(fitting) > 0.9 * len(rows) and len(kinds) > 2


def _refuse_strays(
    levels: Sequence[Typed], to_override: list[list[str]], meant: dict[str, Meaning]
) -> None:
    """An empty label, or a word among numbers, is a slip and not a class of its own."""
    names = {code for code, meaning in meant.items() if isinstance(meaning, str)}
    strays = {code for code in names if not meant[code]}
    if 0 < len(names) < len(meant):
        counts = Counter(chain.from_iterable(map("".join, to_override)))
        strays = names if 2 * sum(counts[code] for code in names) < counts.total() else strays
    for level, column in zip(levels, to_override, strict=True):
        for row, codes in enumerate(column if strays else []):
            if stray := next((code for code in codes if code in strays), None):
                name = str(meant[stray])
                cause = f"the label {quoted(name)} is no number or truth value, as most are"
                raise level.bad_answer(row, cause if name else "the label is missing")


def _are_numerals(labels: list[Meaning], first: list[Meaning], last: list[Meaning]) -> bool:
    """Counts that grow with the level. As classes, no network could name one that it never saw."""
    natural = all(isinstance(each, int) and 0 <= each <= MAX_NUMERAL for each in labels)
    if not natural or len(labels) <= 2:
        return False
    return max(map(int, last), default=0) > max(map(int, first), default=0)


def _by_prefix(level: Typed, words: list[str], targets: list[str]) -> list[str]:
    """The empty prefix may go without a label."""
    for row, (word, target) in enumerate(zip(words, targets, strict=True)):
        if len(target) == len(word):
            targets[row] = UNSCORED + target
        elif len(target) != len(word) + 1:
            raise level.bad_answer(row, f"{len(target)} labels for {len(word)} symbols")
    return targets
