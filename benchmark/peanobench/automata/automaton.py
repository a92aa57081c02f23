"""Deterministic finite automata: building them and running them on words.

An automaton reads a word one symbol at a time. It is always in one of finitely many states, each
symbol moves it to a next state, and each state has an output. `Automaton` holds this as a table,
and `explore` builds the table from a Python function. `LazyAutomaton` is the interface of an
automaton that is too large for a table.

A table may lack transitions. A run that needs a missing one goes to the sink: an implicit last
state that rejects, or has no answer, and that no symbol leaves.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

import numpy as np

from peanobench.data import NO_ANSWER, PAD, REJECT, Ints, word_lengths

NOWHERE = -1
"""In a table: no transition. As an index, it selects the sink that `completed` appends."""

S = TypeVar("S", bound=Hashable)


@dataclass(frozen=True, eq=False)
class Automaton:
    """A deterministic automaton with an output in each state (a Moore machine).

    It starts in state 0. Calling it labels a batch of words, so it can serve as a hypothesis, and
    `len` gives its number of states. `==` compares identity, not behaviour.

    Args:
        transitions: Integer array (states, symbols). `transitions[state, symbol]` is the next
            state, or -1 if there is none.
        outputs: Integer array (states,), the label index of each state.
        per_position: If false, a word gets one label: that of its last state, or 0 ("reject") if
            it needs a missing transition. If true, each prefix gets a label, and from a missing
            transition on that label is -1 (no answer).

    Raises:
        ValueError: If the shapes disagree, or a transition leads to a state that does not exist.

    Example:
        Accept the words over {0, 1} that have an odd number of ones. Padding is -1.

        >>> import numpy as np
        >>> transitions, outputs = np.array([[0, 1], [1, 0]]), np.array([0, 1])
        >>> words = np.array([[1, 0, 1], [0, 1, -1]])
        >>> Automaton(transitions, outputs)(words)
        array([0, 1])
        >>> Automaton(transitions, outputs, per_position=True)(words)
        array([[0, 1, 1, 0],
               [0, 0, 1, 1]])
    """

    transitions: Ints
    outputs: Ints
    per_position: bool = False

    def __post_init__(self) -> None:
        if self.transitions.ndim != 2 or self.outputs.shape != self.transitions.shape[:1]:
            raise ValueError("an automaton needs one row of transitions and one output a state")
        if self.transitions.min() < NOWHERE or self.transitions.max() >= len(self):
            raise ValueError("a transition leads to a state that does not exist")

    def __len__(self) -> int:
        return len(self.outputs)

    def __call__(self, inputs: Ints) -> Ints:
        """Label a batch of words.

        Args:
            inputs: Symbol indices (n, T), padded with -1.

        Returns:
            Label indices (n,). With `per_position` they are (n, T + 1), the empty prefix first.

        Raises:
            ValueError: If an index is neither padding nor a symbol of the automaton.
        """
        return answers(self, trace(self, inputs))


def sink_output(automaton: Automaton) -> int:
    """The output of the sink, which is the answer after a missing transition."""
    return NO_ANSWER if automaton.per_position else REJECT


def completed(automaton: Automaton) -> tuple[Ints, Ints]:
    """The transitions (states + 1, symbols) and outputs (states + 1,), with the sink last."""
    sink_row = np.full_like(automaton.transitions[:1], NOWHERE)
    return (
        np.vstack([automaton.transitions, sink_row]),
        np.append(automaton.outputs, sink_output(automaton)),
    )


def _check_symbols(inputs: Ints, symbols: int) -> None:
    """Refuse an index that is no symbol. As a column of a table, it could pass for another."""
    for index in np.min(inputs, initial=PAD), np.max(inputs, initial=PAD):
        if not PAD <= index < symbols:
            raise ValueError(
                f"the inputs hold {index}, but this automaton's symbols are 0 to {symbols - 1}, "
                f"with {PAD} for padding"
            )


def trace(automaton: Automaton, inputs: Ints) -> Ints:
    """Run words (n, T), and return the state after each prefix, (n, T + 1).

    The empty prefix comes first. The state is -1 from a missing transition on.
    """
    _check_symbols(inputs, automaton.transitions.shape[1])
    transitions, _ = completed(automaton)
    # Padding is symbol -1, so a last column that stays put takes care of it.
    table = np.column_stack([transitions, np.append(np.arange(len(automaton)), NOWHERE)])
    states = np.zeros((inputs.shape[1] + 1, len(inputs)), dtype=np.int32)
    for position, symbols in enumerate(inputs.T):
        states[position + 1] = table[states[position], symbols]
    return states.T


def answers(automaton: Automaton, states: Ints) -> Ints:
    """Turn the states that `trace` returned into labels, shaped as `Automaton.__call__` says."""
    _, outputs = completed(automaton)
    return outputs[states if automaton.per_position else states[:, -1]]


def breadth_first(automaton: Automaton) -> dict[int, tuple[int, int]]:
    """Map each reachable state, nearest first, to the (state, symbol) that first leads to it.

    The start state maps to (-1, -1).

    Example:
        >>> automaton = Automaton(np.array([[2], [-1], [1]]), np.array([0, 1, 2]))
        >>> breadth_first(automaton)
        {0: (-1, -1), 2: (0, 0), 1: (2, 0)}
    """
    rows = automaton.transitions.tolist()
    entries = {0: (NOWHERE, NOWHERE)}
    queue = [0]
    for state in queue:
        for symbol, target in enumerate(rows[state]):
            if target != NOWHERE and target not in entries:
                entries[target] = (state, symbol)
                queue.append(target)
    return entries


def renumbered(automaton: Automaton, order: list[int]) -> Automaton:
    """Keep the states in `order`, numbered 0, 1, 2, ..., and drop transitions to any other.

    Example:
        >>> automaton = Automaton(np.array([[2], [-1], [1]]), np.array([0, 1, 2]))
        >>> renumbered(automaton, [0, 2]).transitions.tolist()
        [[1], [-1]]
    """
    numbers = np.full(len(automaton) + 1, NOWHERE)
    numbers[order] = np.arange(len(order))
    return Automaton(
        numbers[automaton.transitions[order]], automaton.outputs[order], automaton.per_position
    )


def in_breadth_first_order(automaton: Automaton) -> Automaton:
    """Drop the unreachable states, and number the rest by breadth-first search.

    Example:
        >>> automaton = Automaton(np.array([[2], [-1], [1]]), np.array([0, 1, 2]))
        >>> in_breadth_first_order(automaton).outputs.tolist()
        [0, 2, 1]
    """
    return renumbered(automaton, list(breadth_first(automaton)))


# --- Building a table from a function ---


def reachable(start: S, targets: Callable[[S], Iterable[S]]) -> list[S]:
    """List the nodes of a graph that `start` reaches, breadth first and `start` included.

    `targets(node)` gives the nodes that `node` has an edge to.

    Example:
        >>> reachable(1, lambda number: [2 * number % 7])
        [1, 2, 4]
    """
    states, seen = [start], {start}
    for state in states:
        for target in targets(state):
            if target not in seen:
                seen.add(target)
                states.append(target)
    return states


def explore(
    start: S,
    step: Callable[[S, int], S | None],
    output: Callable[[S], int],
    symbols: int,
    per_position: bool = False,
) -> Automaton:
    """Build an automaton from a transition function, by visiting every state that it reaches.

    A state can be any hashable value but None, such as a counter or a tuple that holds a stack.
    States are numbered breadth first. If `step` reaches infinitely many, this never returns.

    Args:
        start: The initial state, which becomes state 0.
        step: `step(state, symbol)` returns the next state, or None for no transition.
        output: `output(state)` returns the state's label index. 0 means "reject".
        symbols: The size of the alphabet. Symbols are the integers 0 to `symbols - 1`.
        per_position: Whether the automaton labels every prefix, or only the whole word.

    Returns:
        An `Automaton` with transitions (states, symbols) and outputs (states,). It is not
        minimised.

    Example:
        Balanced brackets nested at most two deep. Symbol 0 opens, and symbol 1 closes.

        >>> import numpy as np
        >>> def step(depth, symbol):
        ...     depth += 1 if symbol == 0 else -1
        ...     return depth if 0 <= depth <= 2 else None
        >>> brackets = explore(0, step, lambda depth: int(depth == 0), symbols=2)
        >>> brackets.transitions.tolist()
        [[1, -1], [2, 0], [-1, 1]]
        >>> brackets(np.array([[0, 0, 1, 1], [1, 0, -1, -1]]))
        array([1, 0])
    """
    states, numbers, cells = [start], {start: 0}, []
    for state in states:
        for symbol in range(symbols):
            if (target := step(state, symbol)) is None:
                cells.append(NOWHERE)
                continue
            if target not in numbers:
                numbers[target] = len(states)
                states.append(target)
            cells.append(numbers[target])
    outputs = np.array([output(state) for state in states], dtype=np.int64)
    return Automaton(np.reshape(cells, (len(states), symbols)), outputs, per_position)


# --- Automata too large for a table ---


class TooLarge(Exception):
    """Building an automaton would exceed a size limit.

    `times` is the number of applications of the successor that stay within the limit.
    """

    def __init__(self, reason: str, times: int = 0) -> None:
        super().__init__(reason)
        self.times = times


class LazyAutomaton(ABC):
    """An automaton that creates a state only when an input visits it.

    It is called like an `Automaton`, and `per_position` means the same.
    """

    per_position: bool

    @abstractmethod
    def outputs_along(self, word: list[int]) -> list[int]:
        """The output after each prefix, from the empty one up to the first missing transition."""

    @abstractmethod
    def table(self) -> Automaton:
        """Build the whole automaton. Raises `TooLarge` if that would exceed a limit."""

    def __call__(self, inputs: Ints) -> Ints:
        return run(self, inputs).answers


Machine = Automaton | LazyAutomaton


class Runs(NamedTuple):
    """The result of running n words.

    Attributes:
        answers: The labels, shaped as `Automaton.__call__` says.
        read: (n,), how many symbols of each word were read before a transition was missing.
    """

    answers: Ints
    read: Ints


def run(machine: Machine, inputs: Ints) -> Runs:
    """Run either kind of automaton on words (n, T), padded with -1."""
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
