"""The text form of sequence tasks: one input a line, one answer a line."""

import logging
from collections.abc import Iterable, Iterator
from dataclasses import replace
from unicodedata import normalize

import numpy as np

from peanobench.contract import answered, checked_answers
from peanobench.data import (
    NO_ANSWER,
    PAD,
    SLOTS,
    UNANSWERED,
    Hypothesis,
    Ints,
    Space,
    label_text,
    pad_words,
)
from peanobench.errors import BadInput
from peanobench.limits import MAX_INPUT_SYMBOLS
from peanobench.slots import Slots, answers, slotted_space, with_slots, written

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
            words.append(np.array([numbers[symbol] for symbol in symbols], dtype=np.int32))
        except KeyError as symbol:
            raise BadInput(
                f"{source}, line {line_number}: unknown symbol {symbol}; "
                f"the task reads {' '.join(space.symbols)}"
            ) from None
    return words


def answer_words(
    words: list[Ints],
    hypothesis: Hypothesis,
    space: Space,
    slots: Slots | None = None,
    decoding: str = SLOTS,
) -> list[str]:
    """Give the answer to each word as a line of text, and warn if some have none."""
    if writes := space.form == "seq2seq":
        sequences = answer_sequences(words, hypothesis, space, slots or Slots(), decoding)
        texts = [[label_text(space, each) for each in labels] for labels in sequences]
    else:
        texts = _labels(words, hypothesis, space)
    if unanswered := sum(UNANSWERED in labels for labels in texts):
        log.warning("warning: the model has no answer (%s) for %d inputs", UNANSWERED, unanswered)
    unspaced = writes and space.labels is not None and all(len(each) == 1 for each in space.labels)
    return [("" if unspaced else " ").join(labels) for labels in texts]


def _labels(words: list[Ints], hypothesis: Hypothesis, space: Space) -> list[list[str]]:
    """For each word its label, or for a per-position task the label after each symbol."""
    texts: list[list[str]] = [[] for _ in words]
    for group in _groups(words):
        outputs = _answers(space, hypothesis, pad_words([words[index] for index in group]))
        for index, output in zip(group, outputs.tolist(), strict=True):
            scored = [output] if space.form == "word" else output[1 : len(words[index]) + 1]
            texts[index] = [label_text(space, each) for each in scored]
    return texts


def answer_sequences(
    words: list[Ints], hypothesis: Hypothesis, space: Space, slots: Slots, decoding: str
) -> list[list[int]]:
    """For each word its output sequence. A word whose output does not end gets more slots."""
    found, given = [[NO_ANSWER] for _ in words], slotted_space(space, decoding)
    pending = list(range(len(words)))
    for spare in SPARE_SLOTS:
        unfinished, wider = [], replace(slots, extra=slots.extra + spare)
        for group in _groups([words[index] for index in pending], wider.extra):
            indices = [pending[place] for place in group]
            inputs = with_slots(space, pad_words([words[index] for index in indices]), wider)
            for index, output in zip(indices, _answers(given, hypothesis, inputs), strict=True):
                if (labels := written(output, len(words[index]), wider)) is None:
                    unfinished.append(index)
                else:
                    found[index] = labels
        pending = unfinished
    return found


def _answers(space: Space, hypothesis: Hypothesis, inputs: Ints) -> Ints:
    """With no targets, all that is not padding counts. A method may leave any of that blank."""
    outputs = answers(space, hypothesis, inputs)
    if outputs.dtype.kind == "f":
        outputs = np.where(np.isfinite(outputs), outputs, NO_ANSWER)
    outputs = checked_answers(replace(space, labels=None), outputs, answered(space, inputs) + PAD)
    known = np.inf if space.labels is None else len(space.labels)
    return np.where((outputs < 0) | (outputs >= known), NO_ANSWER, outputs)


def _groups(words: list[Ints], spare: int = 0) -> Iterator[list[int]]:
    group: list[int] = []
    for index in sorted(range(len(words)), key=lambda index: len(words[index])):
        if group and (len(group) + 1) * (len(words[index]) + spare) > GROUP_SYMBOLS:
            yield group
            group = []
        group.append(index)
    if group:
        yield group
