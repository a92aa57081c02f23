"""Examples as programs take them: a word and an answer of any length, whatever the task's form."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from peanobench.data import (
    NO_ANSWER,
    PAD,
    Batch,
    Flags,
    Floats,
    Ints,
    Levels,
    Space,
    input_keys,
    word_lengths,
)
from peanobench.programs.interpreter import NONE, Words, run
from peanobench.programs.language import MAX_FIELDS, NO_PAD, Layout, Program
from peanobench.slots import answer_lengths, from_slots, unslotted_space

# It follows a sequence, so that a wrong length counts as a wrong label.
ENDED = -2
MAX_PADS = 2


@dataclass(frozen=True, eq=False)
class Examples:
    """Words and their padded answers. A `PAD` within the length of an answer is not scored."""

    space: Space
    separators: tuple[int, ...]
    words: Words
    answers: Ints
    lengths: Ints

    @classmethod
    def of(cls, space: Space, data: Levels) -> Self:
        """Pool the levels of `data`, which are as a method gets them."""
        batch, own = Batch.join(data.values()), unslotted_space(space)
        inputs, answers = batch.inputs, batch.targets.reshape(len(batch), -1)
        if own.form == "seq2seq":
            inputs, answers = from_slots(space, batch)
        lengths = {"word": np.ones(len(batch), dtype=int), "positions": word_lengths(inputs) + 1}
        levels = np.repeat(list(data), list(map(len, data.values())))
        words = Words.cut(inputs, levels, separators := _separators(inputs))
        length = lengths.get(own.form, answer_lengths(answers)).astype(np.int64)
        return cls(own, separators, words, np.ascontiguousarray(answers, dtype=np.int32), length)

    def __len__(self) -> int:
        return len(self.answers)

    def __getitem__(self, rows: Ints | Flags) -> Self:
        words = Words(*(each[rows] for each in self.words))
        return replace(self, words=words, answers=self.answers[rows], lengths=self.lengths[rows])

    @property
    def levels(self) -> Ints:
        return self.words.levels

    @property
    def sizes(self) -> Ints:
        """The length of each word."""
        return self.words.spans[:, 0, 1]

    @cached_property
    def labels(self) -> int:
        """How many labels there are to choose from."""
        return max(len(self.space.labels or ()), int(self.answers.max(initial=0)) + 1, 2)

    @cached_property
    def targets(self) -> Ints:
        """The answers as they are scored."""
        return self._scored(self.answers, self.lengths)

    @cached_property
    def questions(self) -> Ints:
        """A number for each example, which those with the same word and level share."""
        numbers: dict[tuple[int, bytes], int] = {}
        keys = zip(self.levels.tolist(), input_keys(self.words.symbols), strict=True)
        return np.array([numbers.setdefault(key, len(numbers)) for key in keys])

    @cached_property
    def distinct(self) -> Self:
        """Each word of each level once, with its commonest answer."""
        pairs = list(zip(self.questions.tolist(), input_keys(self.targets), strict=True))
        commonest = dict(reversed([pair for pair, _ in Counter(pairs).most_common()]))
        rows = {pair[0]: row for row, pair in enumerate(pairs) if commonest[pair[0]] == pair[1]}
        return self[np.array(list(rows.values()))]

    def swapped(self) -> Self:
        """Give the examples of an acceptor with its two labels in the other order."""
        space = replace(self.space, labels=self.space.labels and self.space.labels[::-1])
        return replace(self, space=space, answers=self.answers ^ (self.answers != PAD))

    def outputs(self, program: Program) -> Ints:
        """Give the program's answers in the shape of `targets`."""
        return self._scored(*run(program, self.words))

    def wrong(self, program: Program) -> Flags:
        """Mark the labels that the program gets wrong, in the shape of `targets`."""
        return np.asarray((self.outputs(program) != self.targets) & (self.targets != PAD))

    def missed(self, program: Program) -> Flags:
        """Mark the examples with a wrong label."""
        return np.asarray(self.wrong(program).any(axis=1))

    @cached_property
    def error_bits(self) -> Floats:
        """For each number of wrong labels, the bits that it takes to correct them."""
        return error_bits(int(np.count_nonzero(self.targets != PAD)), self.labels)

    @cached_property
    def bits_without_a_program(self) -> float:
        """The bits that it takes to write the answers out, by how common each label is."""
        counts = np.unique(self.targets[self.targets != PAD], return_counts=True)[1]
        return float(-(counts * np.log2(counts / counts.sum())).sum())

    def layouts(self, noisy: bool) -> list[Layout]:
        """List the ways to write an answer. A pad ends no answer of two or more, but by noise."""
        if self.space.form == "word":
            return [Layout()]
        layouts, longer = [Layout(False), Layout(True)], self[self.lengths > 1]
        for backwards in (False, True) if self.space.form == "seq2seq" else ():
            ends = longer.written(Layout(backwards))[0][np.arange(len(longer)), longer.lengths - 1]
            counts = np.bincount(ends[ends != PAD], minlength=self.labels)
            rare = np.flatnonzero(4 * counts < (counts.mean() if noisy else 1))
            for pad in rare[:MAX_PADS].tolist():
                alone = (self.lengths == 1) & (self.answers[:, 0] == pad)
                keeps_one = bool(alone.sum() > (self.lengths == 0).sum())
                layouts.append(Layout(backwards, pad, keeps_one))
        return layouts

    def written(self, layout: Layout) -> tuple[Ints, Ints]:
        """Give what passes must write for these answers, apart from pads, and how much that is."""
        places, answers = np.arange(self.answers.shape[1]), self.answers
        if layout.backwards:
            answers = np.take_along_axis(answers, (self.lengths[:, None] - 1 - places).clip(0), 1)
        if layout.pad == NO_PAD:
            return answers, self.lengths
        needed = (places < self.lengths[:, None]) & (answers != layout.pad)
        return answers, (needed * (places + 1)).max(axis=1, initial=0)

    def _scored(self, answers: Ints, lengths: Ints) -> Ints:
        is_sequence = self.space.form == "seq2seq"
        width = self.answers.shape[1] + is_sequence
        scored = np.full((len(answers), width), NO_ANSWER, dtype=np.int32)
        scored[:, : answers.shape[1]] = answers[:, :width]
        if is_sequence:
            rows = np.flatnonzero((lengths != NONE) & (lengths < width))
            scored[rows, lengths[rows]] = ENDED
        else:
            scored[lengths != self.lengths] = NO_ANSWER
        return scored


def error_bits(scored: int, labels: int) -> Floats:
    """For e from 0 to `scored`, say which e labels are wrong, and what they should be.

    That is log2 C(scored, e) + e log2(labels - 1), but every further error costs at least a bit.
    """
    errors = np.arange(1, scored + 1)
    each = np.log2((scored + 1 - errors) / errors * (labels - 1))
    return np.concatenate([[0], each.clip(min=1).cumsum()])


def _separators(inputs: Ints) -> tuple[int, ...]:
    """Find the symbols that every input has equally often, unless they make too many fields."""
    first = Counter(inputs[0][inputs[0] != PAD].tolist())
    found = [
        symbol
        for symbol in sorted(first.elements())
        if first[symbol] < MAX_FIELDS and ((inputs == symbol).sum(axis=1) == first[symbol]).all()
    ]
    return tuple(found) if len(found) < MAX_FIELDS else ()
