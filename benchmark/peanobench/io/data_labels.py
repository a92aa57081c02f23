"""Reading the labels of a user's data: their form, their values, and what is not scored.

Labels are encoded as `data_encoding` encodes symbols.
"""

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass

from peanobench.data import UNANSWERED
from peanobench.errors import BadInput
from peanobench.io.data_encoding import (
    Vocabulary,
    count_characters,
    find_rare,
    parse_number,
    translate_all,
    warn_of_rare,
)
from peanobench.io.data_formats import ABBADINGO, OUTPUT, PAIR
from peanobench.io.data_rows import Options, Rows, listed, quoted
from peanobench.limits import MAX_DATA_SYMBOLS, MAX_NUMERAL

# How many rows, spread over the data, decide whether labels are per word or per position.
ROWS_TO_DETECT_FORM = 20_000
UNSCORED = "\0"
NUMERALS = "numerals"

TRUE_FALSE = {"true": 1, "false": 0}
# These are truth values only if no other name is a label.
YES_NO = {"yes": 1, "no": 0}
# These names sort first, because a task's first label is the one that rejects a word.
REJECTING = ("no", "n", "f", "reject", "rejected", "invalid", "negative", "neg", "-")
# Marks for "not scored". The second kind could name a class, so it counts only among numbers.
MARKS = frozenset({UNANSWERED, "nan", "<na>", "#n/a"})
MARKS_AMONG_NUMBERS = frozenset({"null", "none", "na", "n/a", "_", "-", "<pad>", "[pad]"})
# What PyTorch's losses ignore.
IGNORE_INDEX = -100

Label = int | float | str
"""A label's value, whatever its spelling: "1", "1.0" and "True" are all 1."""


def detect_form(rows: Rows, words: list[str], column: str) -> str:
    """Name the form of task that the answers in `column` make.

    Most rows decide, so that the few which disagree can later be reported as errors.
    """
    if column == OUTPUT:
        return "seq2seq"
    sample = _lengths_and_answers(rows, words)
    if column == PAIR:
        sizes = [(length, len(answer.split())) for length, answer in sample]
        if 2 * sum(size not in (1, length, length + 1) for length, size in sizes) > len(sizes):
            return "seq2seq"
    return "positions" if _labels_are_lists(sample) or _labels_are_characters(sample) else "word"


def _lengths_and_answers(rows: Rows, words: list[str]) -> list[tuple[int, str]]:
    """Sample (word length, answer) pairs. On words under two symbols, both forms look alike."""
    step = 1 + len(words) // ROWS_TO_DETECT_FORM
    pairs = zip(map(len, words[::step]), rows.answers[::step], strict=True)
    return [(length, answer) for length, answer in pairs if length > 1]


def _labels_are_lists(sample: list[tuple[int, str]]) -> bool:
    """Whether most answers look like "0 1 1" or "[0, 1, 1]"."""

    def is_list(length: int, parts: list[str]) -> bool:
        return len(parts) in (length, length + 1) or (
            len(parts) > 1 and None not in map(parse_number, parts)
        )

    return 2 * sum(is_list(length, _split_list(answer)) for length, answer in sample) > len(sample)


def _labels_are_characters(sample: list[tuple[int, str]]) -> bool:
    """Whether nearly all answers look like "011", with a character for each position."""
    fitting = [answer for length, answer in sample if len(answer) in (length, length + 1)]
    # "1.0" or "true" may happen to be as long as the words, so require more than two values.
    values = set(_parse_labels({each for each in fitting if not each.isdecimal()}).values())
    values |= {each for each in fitting if each.isdecimal()}
    return len(fitting) > 0.9 * len(sample) and len(values) > 2


@dataclass(frozen=True)
class Answers:
    """The encoded `targets` of each row, the `labels` that they index, and the `marks` found."""

    labels: list[Label]
    targets: list[str]
    marks: list[Label]


def read_labels(form: str, rows: Rows, words: list[str], options: Options) -> Answers:
    """Find the labels of the form "word" or "positions", and encode each row's answer."""
    split: Callable[[str], Sequence[str]] = _single_label
    if form == "positions":
        sample = _lengths_and_answers(rows, words)
        by_character = _labels_are_characters(sample) and not _labels_are_lists(sample)
        split = list if by_character else _split_list
    # First encode each spelling, so that it is parsed only once.
    codes = Vocabulary(MAX_NUMERAL)
    answers = codes.encode(rows.answers, split)
    stated = options.labels if isinstance(options.labels, tuple) else ()
    parsed = _parse_labels([*codes, *stated])
    label_of = {code: parsed[spelling] for spelling, code in codes.items()}
    found = set(label_of.values())

    def first_row(wanted: Collection[Label]) -> tuple[int, str]:
        """The first row that has one of these labels, and that label for a message."""
        own = {code for code, label in label_of.items() if label in wanted}
        row = next(row for row, each in enumerate(answers) if not own.isdisjoint(each))
        return row, quoted(str(next(label_of[code] for code in answers[row] if code in own)))

    if "" in found:
        raise rows.error(first_row([""])[0], "the label is missing", answer=True)
    if options.labels is None:
        marks = _marks_among(found)
        if -1 in found and _could_be_mark(-1, found - marks):
            minus_one = {code for code, label in label_of.items() if label == -1}
            others = _sort_labels(found - marks - {-1})
            if _minus_one_is_mark(form, rows, words, answers, minus_one, others):
                marks.add(-1)
            elif others != [1] or ABBADINGO in rows.formats.values():
                cause = "-1 is read as a label. If it means 'not scored', set task.labels="
                rows.warn(first_row([-1])[0], cause + _as_key(others), answer=True)
        labels = _sort_labels(found - marks)
        strays = _stray_names(labels, answers, label_of)
        cause = "is no number or truth value, as most are. If it is meant, set task.labels="
        cause += _as_key(labels)
    else:
        labels = list(dict.fromkeys(map(parsed.__getitem__, stated)))
        labels = labels or _sort_labels(list(filter(_is_numeral, found)))
        marks = (found - set(labels)) & {*MARKS, *MARKS_AMONG_NUMBERS, IGNORE_INDEX, -1}
        strays, cause = found - marks - set(labels), "is not one of task.labels"
    if strays:
        row, name = first_row(strays)
        raise rows.error(row, f"the label {name} {cause}", answer=True)
    code_of = {label: chr(number) for number, label in enumerate(labels, start=1)}
    table = {ord(code): code_of.get(label, UNSCORED) for code, label in label_of.items()}
    targets = translate_all(answers, table)
    if form == "positions":
        _align_to_prefixes(rows, words, targets)
    return Answers(labels, targets, _sort_labels(marks))


def _marks_among(found: set[Label]) -> set[Label]:
    """The values that mean "not scored", apart from -1."""
    marks = found & MARKS
    others = found - marks - MARKS_AMONG_NUMBERS
    if others and not any(isinstance(each, str) for each in others):
        marks = found - others
    if IGNORE_INDEX in found and _could_be_mark(IGNORE_INDEX, found - {-1}):
        marks.add(IGNORE_INDEX)
    return marks


def _could_be_mark(number: int, found: set[Label]) -> bool:
    """Among other negative labels, a negative number is just one more."""
    return not any(not isinstance(each, str) and each < 0 for each in found - {number})


def _minus_one_is_mark(
    form: str,
    rows: Rows,
    words: list[str],
    answers: list[str],
    codes: set[str],
    others: list[Label],
) -> bool:
    """Tell -1 as a mark from -1 as a class. `codes` are its spellings' in `answers`."""
    if others == [1]:
        return False
    if form == "word":
        return not others or ABBADINGO in rows.formats.values()
    if others != [0, 1]:
        return True
    # These three may be signs. A mark, unlike a sign, is in every row or goes with some symbols.
    if not any(codes.isdisjoint(each) for each in answers if each):
        return True
    pairs = {
        (symbol, code in codes)
        for word, answer in zip(words, answers, strict=True)
        for symbol, code in zip(word[::-1], answer[::-1], strict=False)
    }
    return len(pairs) == len({symbol for symbol, _ in pairs})


def _stray_names(labels: list[Label], answers: list[str], label_of: dict[str, Label]) -> set[Label]:
    """Find any names among mostly numbers: they are typos and not classes."""
    names: set[Label] = {label for label in labels if isinstance(label, str)}
    if not 0 < len(names) < len(labels):
        return set()
    counts, known = count_characters(answers), set(labels)
    named, total = (
        sum(counts[code] for code, label in label_of.items() if label in each)
        for each in (names, known)
    )
    return names if 2 * named < total else set()


def name_labels(
    rows: Rows, answers: Answers, first: Iterable[int], last: Iterable[int], options: Options
) -> tuple[tuple[str, ...] | None, list[str]]:
    """Decide whether the labels are classes or numerals, given the rows of the outer levels.

    Returns:
        The names of the classes, or None for numerals; and the targets, encoded to match.
    """
    labels, targets = answers.labels, answers.targets
    numerals = options.labels == NUMERALS
    if options.labels is None:
        ends = [count_characters([targets[row] for row in each]) for each in (first, last)]
        low, high = ({labels[ord(code) - 1] for code in end if code != UNSCORED} for end in ends)
        numerals = _are_numerals(set(labels), low, high)
        if not options.allow_rare:
            _check_rare(rows, answers, low, high)
    if numerals:
        table = {number: chr(int(label) + 1) for number, label in enumerate(labels, start=1)}
        return None, translate_all(targets, table | {0: UNSCORED})
    if len(labels) > MAX_DATA_SYMBOLS:
        raise BadInput(
            f"{rows.sources[0].files[-1]}: {len(labels):,} labels are past the limit of "
            f"{MAX_DATA_SYMBOLS:,}; if they are sequences, name their column 'output'"
        )
    return tuple(map(str, labels)), targets


def _check_rare(rows: Rows, answers: Answers, low: set[Label], high: set[Label]) -> None:
    """Name the rare labels. Refuse one of several digits that turns 0 and 1 into numerals."""
    rare = {
        answers.labels[ord(code) - 1]: found
        for code, found in find_rare(answers.targets).items()
        if code != UNSCORED
    }
    labels = set(answers.labels)
    numerals, common = _are_numerals(labels, low, high), labels - rare.keys()
    if numerals == _are_numerals(common, low & common, high & common):
        effect = ""
    else:
        effect = f", and makes all the labels {NUMERALS if numerals else 'classes'}"
    if numerals and common == {0, 1} and min(map(int, rare)) >= 10:
        label, (row, *_) = next(iter(rare.items()))
        cause = f"the label {label} is among labels 0 and 1{effect}. If it is meant, set "
        cause += f"task.labels={NUMERALS}, or task.labels={_as_key(answers.labels)} for classes"
        raise rows.error(row, cause, answer=True)
    if numerals and not effect:
        # The highest counts are always rare, so only one that stands apart is odd.
        rare = {label: found for label, found in rare.items() if int(label) - 1 not in labels}
        rare.pop(answers.labels[0], None)
    warn_of_rare(rows, "label", {str(label): each for label, each in rare.items()}, True, effect)


def _are_numerals(labels: set[Label], first: set[Label], last: set[Label]) -> bool:
    """Whether the labels are counts that grow from the `first` level to the `last`.

    Those must not be treated as classes: no network could predict a class that it never saw.
    """
    if len(labels) <= 2 or not all(map(_is_numeral, labels)):
        return False
    return max(map(int, last), default=0) > max(map(int, first), default=0)


def _is_numeral(label: Label) -> bool:
    return isinstance(label, int) and 0 <= label <= MAX_NUMERAL


def _as_key(labels: Iterable[Label]) -> str:
    return f"[{listed(map(str, labels), separator=',')}]"


def _single_label(answer: str) -> list[str]:
    return [answer.strip()]


def _split_list(answer: str) -> list[str]:
    """Split "0 1 1", or "[0, 1, 1]" in a column where not all the cells are written so."""
    if answer[:1] == "[" and re.fullmatch(r"\[\]|\[[^][]*[^][\s]\]", answer):
        return [each.strip(" '\"") for each in answer[1:-1].split(",") if each]
    return answer.split()


def _parse_labels(spellings: Collection[str]) -> dict[str, Label]:
    parsed = {spelling: _parse_label(spelling) for spelling in spellings}
    if set(parsed.values()) <= {0, 1, *YES_NO, *MARKS}:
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


def _align_to_prefixes(rows: Rows, words: list[str], targets: list[str]) -> None:
    """Give a word of T symbols T + 1 targets. If the empty prefix has none, it is not scored."""
    for row, (word, target) in enumerate(zip(words, targets, strict=True)):
        if len(target) == len(word):
            targets[row] = UNSCORED + target
        elif len(target) != len(word) + 1:
            cause = f"{len(target)} labels for {len(word)} symbols. If the answers are sequences "
            raise rows.error(row, cause + "of any length, set task.read_as=seq2seq", answer=True)
