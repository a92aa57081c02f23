"""Automata too large to write out, and running either kind."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

from peanobench.automata.table import NOWHERE, Automaton, answers, trace
from peanobench.data import NO_ANSWER, REJECT, Ints, word_lengths


class TooLarge(Exception):
    """An automaton would pass a stated limit, as it does not for the first `times` steps."""

    def __init__(self, reason: str, times: int = 0) -> None:
        super().__init__(reason)
        self.times = times


class LazyAutomaton(ABC):
    """A hypothesis that makes its states as inputs visit them."""

    per_position: bool

    @abstractmethod
    def outputs_along(self, word: list[int]) -> list[int]:
        """The output after each prefix, the empty one first, for as long as there is a state."""

    @abstractmethod
    def table(self) -> Automaton:
        """All of it. Raises `TooLarge`."""

    def __call__(self, inputs: Ints) -> Ints:
        return run(self, inputs).answers


Machine = Automaton | LazyAutomaton


class Runs(NamedTuple):
    """`read` counts the symbols of each input before the one that leads nowhere."""

    answers: Ints
    read: Ints


def run(machine: Machine, inputs: Ints) -> Runs:
    lengths = word_lengths(inputs)
    if isinstance(machine, Automaton):
        states = trace(machine, inputs)
        read = np.minimum((states[:, 1:] != NOWHERE).sum(axis=1), lengths)
        return Runs(answers(machine, states), read)
    outputs = np.full((len(inputs), inputs.shape[1] + 1), NO_ANSWER)
    read = np.zeros_like(lengths)
    for row, length in enumerate(lengths.tolist()):
        along = machine.outputs_along(inputs[row, :length].tolist())
        outputs[row, : len(along)], read[row] = along, len(along) - 1
        if read[row] == length:
            outputs[row, length:] = along[-1]
    if machine.per_position:
        return Runs(outputs, read)
    return Runs(np.where(read == lengths, outputs[:, -1], REJECT), read)
