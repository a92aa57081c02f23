"""Sequence to sequence, as methods get it: the word, then blank slots to write the answer in.

The answer ends with an end label, which is scored. So this is a task of the form `positions`. With
autoregressive decoding the targets are the same, and each label is also fed into the next slot.
"""

import logging
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cache
from typing import Self

import numpy as np

from peanobench.contract import as_array, checked_answers
from peanobench.data import (
    AUTOREGRESSIVE,
    BLANK,
    END,
    NO_ANSWER,
    PAD,
    SLOTS,
    Batch,
    Hypothesis,
    Ints,
    Space,
    word_lengths,
)
from peanobench.task import Task, sample_unseen

log = logging.getLogger(__name__)

END_LABEL = 0
FEWEST_SPARE = 8
# Words that are decoded together. A transformer's cache grows with them.
DECODED_AT_ONCE = 250


@dataclass(frozen=True)
class Slots:
    """A word of n symbols gets `per_symbol * n + extra` slots, and one more for the end label."""

    per_symbol: int = 1
    extra: int = 0

    def count(self, lengths: Ints) -> Ints:
        return self.per_symbol * lengths + self.extra + 1

    def spare_for(self, batch: Batch) -> int:
        """Count the further slots that these examples need, rounded up so as to tell little."""
        excess = int(
            (answer_lengths(batch.targets) + 1 - self.count(word_lengths(batch.inputs))).max()
        )
        return 0 if excess <= 0 else max(FEWEST_SPARE, 1 << (excess - 1).bit_length())

    @classmethod
    def fitting(cls, batches: Iterable[Batch]) -> tuple[Self, bool]:
        """Find the rule with the fewest slots in all that has room for every answer.

        Also tells whether the sets, each given just the room that it needs, would differ.
        """
        spares, words, needed = set(), [], []
        for batch in batches:
            spares.add(cls().spare_for(batch))
            words.append(word_lengths(batch.inputs))
            needed.append(answer_lengths(batch.targets))
        if len(spares) == 1:
            return cls(1, spares.pop()), False
        pairs = np.stack([np.concatenate(words), np.concatenate(needed)])
        (lengths, answers), counts = np.unique(pairs, axis=1, return_counts=True)
        rules = []
        for per_symbol in range(1, int(np.ceil(answers / lengths.clip(min=1)).max()) + 1):
            excess = max(0, int((answers - per_symbol * lengths).max()))
            # The rounding leaves room for a longer answer in a set that was not looked at.
            rules.append(cls(per_symbol, excess + -excess % FEWEST_SPARE))
        return min(rules, key=lambda rule: int(rule.count(lengths) @ counts)), True


class Slotted(Task):
    """A sequence-to-sequence task, with its examples encoded as slots."""

    def __init__(self, task: Task, slots: Slots | None = None, decoding: str = SLOTS) -> None:
        self.task, self.slots, self.last_level = task, slots or Slots(), task.last_level
        self.space = slotted_space(task.space, decoding)

    def sample(self, level: int, n: int, rng: np.random.Generator) -> Batch:
        return self.for_training(self.task.sample(level, n, rng))

    def sample_test(self, level: int, n: int, rng: np.random.Generator) -> Batch:
        return self._encoded(self.task.sample_test(level, n, rng))

    def sample_unseen(self, level: int, n: int, rng: np.random.Generator) -> Batch:
        return self._encoded(sample_unseen(self.task, level, n, rng))

    def sample_long(
        self, level: int, horizon: int, n: int, rng: np.random.Generator
    ) -> Batch | None:
        batch = self.task.sample_long(level, horizon, n, rng)
        return None if batch is None else self._encoded(batch)

    def for_training(self, batch: Batch) -> Batch:
        """Encode examples of the task. For autoregressive decoding, the true answer is fed back."""
        encoded = self._encoded(batch)
        return _fed_back(self.space, encoded) if self.space.decoding == AUTOREGRESSIVE else encoded

    def _encoded(self, batch: Batch) -> Batch:
        if spare := self.slots.spare_for(batch):
            _warn_of_overflow(self.slots)
        slots = replace(self.slots, extra=self.slots.extra + spare)
        inputs = with_slots(self.task.space, batch.inputs, slots)
        return replace(batch, inputs=inputs, targets=in_slots(inputs, batch.inputs, batch.targets))


@cache
def _warn_of_overflow(slots: Slots) -> None:
    log.warning(
        "warning: some answers do not fit in %d slots a symbol and %d more, so their sets get "
        "more than the rest; raise encoding.slots_per_symbol or encoding.extra_slots",
        slots.per_symbol,
        slots.extra,
    )


def slotted_space(space: Space, decoding: str = SLOTS) -> Space:
    """Add the blank, the end label and any labels that are fed back to a seq2seq task's space."""
    if space.form != "seq2seq":
        return space
    labels = None if space.labels is None else (END, *space.labels)
    fed_back = [f"<{each}>" for each in space.labels or ()] if decoding == AUTOREGRESSIVE else []
    return Space("positions", (*space.symbols, BLANK, *fed_back), labels)


def unslotted_space(space: Space) -> Space:
    """Undo `slotted_space`."""
    if space.decoding is None:
        return space
    return Space("seq2seq", space.symbols[: space.blank], space.labels and space.labels[1:])


def with_slots(space: Space, words: Ints, slots: Slots) -> Ints:
    """Append blanks to each word. `space` is the task's own."""
    lengths = word_lengths(words)[:, None]
    ends = lengths + slots.count(lengths)
    places = np.arange(max(ends.max(), words.shape[1]))
    inputs = np.pad(words, [(0, 0), (0, len(places) - words.shape[1])], constant_values=PAD)
    # The blank and the labels that are fed back come after the symbols.
    if len(space.symbols) + len(space.labels or ()) > np.iinfo(inputs.dtype).max:
        inputs = inputs.astype(np.int32)
    inputs[(lengths <= places) & (places < ends)] = len(space.symbols)
    return inputs


def answer_lengths(answers: Ints) -> Ints:
    scored = answers != PAD
    return np.asarray((scored * np.arange(1, answers.shape[1] + 1)).max(axis=1, initial=0))


def in_slots(inputs: Ints, words: Ints, answers: Ints) -> Ints:
    """Write each answer and its end label in the slots of `inputs`, as far as there is room."""
    lengths, ends = word_lengths(words), answer_lengths(answers)
    width = max(inputs.shape[1] + 1, int((lengths + ends).max()) + 2)
    targets = np.full((len(inputs), width), PAD, dtype=np.int32)
    rows, places = np.nonzero(answers != PAD)
    targets[rows, lengths[rows] + 1 + places] = answers[rows, places].astype(np.int32) + 1
    targets[np.arange(len(inputs)), lengths + 1 + ends] = END_LABEL
    return targets[:, : inputs.shape[1] + 1]


def from_slots(space: Space, batch: Batch) -> tuple[Ints, Ints]:
    """Take examples with slots apart into their padded words and answers."""
    words = bare_words(space, batch.inputs)
    lengths = word_lengths(words)
    width = max(1, int((answer_lengths(batch.targets) - lengths).max()) - 2)
    places = lengths[:, None] + 1 + np.arange(width)
    labels = np.take_along_axis(np.pad(batch.targets, [(0, 0), (0, width)]), places, axis=1)
    return words[:, : lengths.max()], np.where(labels > END_LABEL, labels - 1, PAD)


def written(outputs: Ints, length: int, slots: Slots) -> list[int] | None:
    """Read the answer from the slots after a word of `length`. None if it has no end label."""
    labels: list[int] = outputs[length + 1 :][: slots.count(np.array(length))].tolist()
    if END_LABEL not in labels:
        return None
    return [max(label - 1, PAD) for label in labels[: labels.index(END_LABEL)]]


def bare_words(space: Space, inputs: Ints) -> Ints:
    """Replace any slots in `inputs`, and what was fed into them, with padding."""
    if space.decoding is None:
        return inputs
    return np.where(inputs >= space.blank, PAD, inputs)


def answers(space: Space, hypothesis: Hypothesis, inputs: Ints) -> Ints:
    """Run `hypothesis` on `inputs`: once, or slot by slot if the decoding is autoregressive.

    It then reads nothing but the words and its own answers, whatever the slots of `inputs` hold.
    """
    if space.decoding != AUTOREGRESSIVE:
        # A copy, as it may write in what it is given.
        return as_array(hypothesis(inputs.copy()), "the method")
    lengths, ends = word_lengths(bare_words(space, inputs)), word_lengths(inputs)
    outputs = np.full((len(inputs), inputs.shape[1] + 1), NO_ANSWER)
    for length in np.unique(lengths).tolist():
        alike = np.flatnonzero(lengths == length)
        for rows in np.split(alike, range(DECODED_AT_ONCE, len(alike), DECODED_AT_ONCE)):
            slots = int(ends[rows].max()) - length
            labels = _greedy(space, hypothesis, inputs[rows, : length + 1], slots)
            outputs[rows, length + 1 : length + 1 + labels.shape[1]] = labels
    return outputs


def _greedy(space: Space, hypothesis: Hypothesis, prompts: Ints, slots: int) -> Ints:
    """Feed back the likeliest label, until every answer has ended or the slots are full."""
    decoder = getattr(hypothesis, "decoder", None)
    read_on = (decoder and decoder()) or _rereading(space, hypothesis)
    symbols, ended, columns = prompts, np.full(len(prompts), False), list[Ints]()
    while len(columns) < slots and not ended.all():
        # An answer that has ended gets the same, whether or not its neighbours go on.
        labels = np.where(ended, NO_ANSWER, read_on(symbols))
        columns.append(labels)
        ended |= labels == END_LABEL
        is_label = (labels > END_LABEL) & (labels < len(space.labels or ()))
        symbols = (space.blank + np.where(is_label, labels, 0)).astype(prompts.dtype)[:, None]
    return np.column_stack(columns)


def _rereading(space: Space, hypothesis: Hypothesis) -> Callable[[Ints], Ints]:
    read: list[Ints] = []

    def read_on(symbols: Ints) -> Ints:
        read.append(symbols)
        inputs = np.hstack(read)
        only_last = np.c_[np.full(inputs.shape, PAD), np.zeros(len(inputs), dtype=int)]
        return checked_answers(space, hypothesis(inputs), only_last)[:, -1]

    return read_on


def _fed_back(space: Space, batch: Batch) -> Batch:
    """Put each label in the slot after its own, and drop the slots after the end label."""
    ends = answer_lengths(batch.targets) - 1
    inputs, targets = batch.inputs[:, : ends.max()].copy(), batch.targets[:, : ends.max() + 1]
    before = targets[:, :-1]
    inputs[before > END_LABEL] = space.blank + before[before > END_LABEL]
    inputs[np.arange(inputs.shape[1]) >= ends[:, None]] = PAD
    return replace(batch, inputs=inputs, targets=targets)


def pseudo_labels(space: Space, hypothesis: Hypothesis, inputs: Ints) -> Batch:
    """Label `inputs` with the answers of `hypothesis`, to make examples that can be trained on.

    Padding is not scored. Of a sequence-to-sequence task, only the answer and its end label are.

    Args:
        space: `learner.space`.
        hypothesis: A network, for example.
        inputs: As `learner.unlabelled` gives them.

    Example:
        >>> space, zeros = Space("positions", "ab", "01"), lambda words: np.zeros((1, 3), int)
        >>> pseudo_labels(space, zeros, np.array([[1, PAD]])).targets.tolist()
        [[0, 0, -1]]
    """
    outputs = answers(space, hypothesis, inputs)
    if space.form != "positions":
        return Batch(
            inputs, outputs if space.form == "word" else np.where(inputs == PAD, PAD, outputs)
        )
    places = np.arange(outputs.shape[1])
    scored = places <= word_lengths(inputs)[:, None]
    if space.decoding is not None:
        scored &= places > word_lengths(bare_words(space, inputs))[:, None]
        is_end = scored & (outputs == END_LABEL)
        scored &= is_end.cumsum(axis=1) - is_end == 0
    batch = Batch(inputs, np.where(scored, outputs, PAD))
    return _fed_back(space, batch) if space.decoding == AUTOREGRESSIVE else batch
