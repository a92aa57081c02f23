"""The text form of sequence tasks: one input a line, one answer a line."""

import logging
from collections.abc import Iterable, Iterator
from unicodedata import normalize

import numpy as np

from peanobench.data import UNANSWERED, Hypothesis, Ints, Space, label_text, pad_words
from peanobench.errors import BadInput
from peanobench.limits import MAX_INPUT_SYMBOLS
from peanobench.slots import with_slots, written

log = logging.getLogger(__name__)

# Words of like length are answered together, up to this many symbols with padding.
GROUP_SYMBOLS = 2**22
SPARE_SLOTS = (0, 8, 64, 1024)


def parse_words(lines: Iterable[str], space: Space, source: str) -> list[Ints]:
    """Turn each line into the indices of its symbols. `source` names the lines in an error."""
    numbers = {normalize("NFC", symbol): number for number, symbol in enumerate(space.symbols)}
    single_characters = all(len(symbol) == 1 for symbol in numbers)
    words = []
    for line_number, line in enumerate(lines, start=1):
        line = normalize("NFC", line)
        symbols = "".join(line.split()) if single_characters else line.split()
        if len(symbols) > MAX_INPUT_SYMBOLS:
            raise BadInput(
                f"{source}, line {line_number}: {len(symbols):,} symbols are more than the limit "
                f"of {MAX_INPUT_SYMBOLS:,}"
            )
        try:
            words.append(np.array([numbers[symbol] for symbol in symbols], dtype=np.int16))
        except KeyError as symbol:
            raise BadInput(
                f"{source}, line {line_number}: unknown symbol {symbol}; "
                f"the task reads {' '.join(space.symbols)}"
            ) from None
    return words


def answer_words(words: list[Ints], hypothesis: Hypothesis, space: Space) -> list[str]:
    """Give the answer to each word as a line of text, and warn if some have none."""
    writes = space.form == "seq2seq"
    answers = (_sequences if writes else _labels)(words, hypothesis, space)
    if unanswered := sum(UNANSWERED in labels for labels in answers):
        log.warning("warning: the model has no answer (%s) for %d inputs", UNANSWERED, unanswered)
    unspaced = writes and space.labels is not None and all(len(each) == 1 for each in space.labels)
    return [("" if unspaced else " ").join(labels) for labels in answers]


def _labels(words: list[Ints], hypothesis: Hypothesis, space: Space) -> list[list[str]]:
    """For each word its label, or for a per-position task the label after each symbol."""
    answers: list[list[str]] = [[] for _ in words]
    for group in _groups(words):
        outputs = hypothesis(pad_words([words[index] for index in group]))
        for index, output in zip(group, outputs.tolist(), strict=True):
            scored = [output] if space.form == "word" else output[1 : len(words[index]) + 1]
            answers[index] = [label_text(space, each) for each in scored]
    return answers


def _sequences(words: list[Ints], hypothesis: Hypothesis, space: Space) -> list[list[str]]:
    """For each word its output sequence. A word whose output does not end gets more slots."""
    answers = [[UNANSWERED] for _ in words]
    pending = list(range(len(words)))
    for spare in SPARE_SLOTS:
        unfinished = []
        for group in _groups([words[index] for index in pending], spare):
            indices = [pending[place] for place in group]
            outputs = hypothesis(with_slots(space, pad_words([words[i] for i in indices]), spare))
            for index, output in zip(indices, outputs, strict=True):
                if (labels := written(output, len(words[index]), spare)) is None:
                    unfinished.append(index)
                else:
                    answers[index] = [label_text(space, each) for each in labels]
        pending = unfinished
    return answers


def _groups(words: list[Ints], spare: int = 0) -> Iterator[list[int]]:
    group: list[int] = []
    for index in sorted(range(len(words)), key=lambda index: len(words[index])):
        if group and (len(group) + 1) * (len(words[index]) + spare) > GROUP_SYMBOLS:
            yield group
            group = []
        group.append(index)
    if group:
        yield group
