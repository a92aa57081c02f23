"""A program as a hypothesis, which answers in the form that a method must."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from peanobench.data import NO_ANSWER, Hypothesis, Ints, Space, word_lengths
from peanobench.errors import BadInput
from peanobench.programs.interpreter import NONE, Words, run
from peanobench.programs.language import Program, is_acceptor
from peanobench.slots import END_LABEL, bare_words, in_slots

# Words are run in groups, as a pass that repeats may write far more than it reads.
GROUP_SYMBOLS = 2**22


def hypothesis_of(program: Program | None, space: Space, level: int | None) -> Hypothesis:
    """Give the function from inputs to labels with which a program answers at `level`.

    Args:
        program: None never has an answer.
        space: `learner.space`.
        level: It may be None only if the program is fixed.
    """
    if level is None and program is not None and not program.is_fixed:
        raise BadInput("this program changes with the level; choose one with --level")
    return _Running(program, space, level or 1)


@dataclass(frozen=True)
class _Running:
    program: Program | None
    space: Space
    level: int

    def __call__(self, inputs: Ints) -> Ints:
        is_word = self.space.form == "word"
        outputs = np.full((len(inputs), 1 if is_word else inputs.shape[1] + 1), NO_ANSWER, np.int32)
        is_fixed = self.program is None or self.program.is_fixed
        size = 1 + GROUP_SYMBOLS // ((inputs.shape[1] + 1) * (1 if is_fixed else self.level))
        for first in range(0, len(inputs), size):
            own = inputs[first : first + size]
            words = bare_words(self.space, own)
            answers, lengths = self._run(words)
            if self.space.decoding is not None:
                answers = in_slots(own, words, answers)
            answers[(lengths == NONE) | (is_word & (lengths != 1))] = NO_ANSWER
            outputs[first : first + size, : answers.shape[1]] = answers[:, : outputs.shape[1]]
        return outputs[:, 0] if is_word else outputs

    def decoder(self) -> Callable[[Ints], Ints]:
        """For autoregressive decoding: the words come first, and then it needs nothing fed back."""
        columns: list[Ints] = []

        def read_on(symbols: Ints) -> Ints:
            if not columns:
                answers, lengths = self._run(bare_words(self.space, symbols))
                # A label that is missing is one below the first, as the end label is.
                labels = np.where(lengths[:, None] == NONE, NO_ANSWER, answers + 1 + END_LABEL)
                columns.extend(labels.T[::-1])
            return columns.pop() if len(columns) > 1 else columns[0]

        return read_on

    def _run(self, words: Ints) -> tuple[Ints, Ints]:
        if self.program is None:
            return np.full((len(words), 1), NO_ANSWER), np.full(len(words), NONE)
        words = words[:, : word_lengths(words).max()]
        levels = np.full(len(words), self.level)
        answers, lengths = run(self.program, Words.cut(words, levels, self.program.separators))
        if (labels := self.program.space.labels) is not None:
            lengths[(answers >= len(labels)).any(axis=1)] = NONE
        if is_acceptor(self.space) and labels != self.space.labels:
            answers[:, 0] = 1 - answers[:, 0]
        return answers, lengths
