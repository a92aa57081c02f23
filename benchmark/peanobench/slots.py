"""Sequence to sequence, as methods get it: the word, then blank slots to write the answer in.

The answer ends with an end label, which is scored. So this is a task of the form `positions`.
"""

from dataclasses import replace

import numpy as np

from peanobench.data import PAD, Batch, Ints, Space, word_lengths
from peanobench.task import Task, sample_unseen

BLANK, END = "<blank>", "<end>"
END_LABEL = 0
FEWEST_SPARE = 8


class Slotted(Task):
    """A sequence-to-sequence task, with its examples encoded as slots."""

    def __init__(self, task: Task) -> None:
        self.task, self.space, self.last_level = task, slotted_space(task.space), task.last_level

    def sample(self, level: int, n: int, rng: np.random.Generator) -> Batch:
        return self._encoded(self.task.sample(level, n, rng))

    def sample_test(self, level: int, n: int, rng: np.random.Generator) -> Batch:
        return self._encoded(self.task.sample_test(level, n, rng))

    def sample_unseen(self, level: int, n: int, rng: np.random.Generator) -> Batch:
        return self._encoded(sample_unseen(self.task, level, n, rng))

    def sample_long(
        self, level: int, horizon: int, n: int, rng: np.random.Generator
    ) -> Batch | None:
        batch = self.task.sample_long(level, horizon, n, rng)
        return None if batch is None else self._encoded(batch)

    def _encoded(self, batch: Batch) -> Batch:
        lengths, answers = word_lengths(batch.inputs), batch.targets
        rows, places = np.nonzero(answers != PAD)
        ends = np.zeros_like(lengths)
        np.maximum.at(ends, rows, places + 1)
        inputs = with_slots(self.task.space, batch.inputs, _spare(int((ends - lengths).max())))
        targets = np.full((len(inputs), inputs.shape[1] + 1), PAD, dtype=np.int32)
        targets[rows, lengths[rows] + 1 + places] = answers[rows, places].astype(np.int32) + 1
        targets[np.arange(len(inputs)), lengths + 1 + ends] = END_LABEL
        return replace(batch, inputs=inputs, targets=targets)


def as_given(task: Task) -> Task:
    """Give the task as methods get it: with slots if it is sequence to sequence."""
    return Slotted(task) if task.space.form == "seq2seq" else task


def slotted_space(space: Space) -> Space:
    """Add the blank symbol and the end label to the space of a sequence-to-sequence task."""
    if space.form != "seq2seq":
        return space
    labels = None if space.labels is None else (END, *space.labels)
    return Space("positions", (*space.symbols, BLANK), labels)


def with_slots(space: Space, words: Ints, spare: int) -> Ints:
    """Append blanks to each word: one for each of its symbols, one for the end, and `spare`."""
    lengths = word_lengths(words)[:, None]
    ends = 2 * lengths + 1 + spare
    places = np.arange(max(ends.max(), words.shape[1]))
    inputs = np.pad(words, [(0, 0), (0, len(places) - words.shape[1])], constant_values=PAD)
    inputs[(lengths <= places) & (places < ends)] = len(space.symbols)
    return inputs


def written(outputs: Ints, length: int, spare: int) -> list[int] | None:
    """Read the answer from the slots after a word of `length`. None if it has no end label."""
    slots: list[int] = outputs[length + 1 : 2 * length + 2 + spare].tolist()
    if END_LABEL not in slots:
        return None
    return [max(label - 1, PAD) for label in slots[: slots.index(END_LABEL)]]


def bare_words(space: Space, inputs: Ints) -> Ints:
    """Replace any slots in `inputs` with padding."""
    if space.symbols[-1:] != (BLANK,):
        return inputs
    return np.where(inputs == len(space.symbols) - 1, PAD, inputs)


def _spare(excess: int) -> int:
    """Choose the number of extra slots, where an answer is `excess` longer than its word.

    It is rounded up to a power of two, so that it does not give away the length of the answer.
    """
    return 0 if excess <= 0 else max(FEWEST_SPARE, 1 << (excess - 1).bit_length())
