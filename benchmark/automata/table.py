"""The automaton itself."""

from dataclasses import dataclass

import numpy as np

from peanobench.data import NO_ANSWER, REJECT, Ints

NOWHERE = -1


@dataclass(frozen=True, eq=False)
class Automaton:
    """A deterministic Moore machine that starts in state 0, and a hypothesis.

    `transitions[state, symbol]` is the next state, or -1 for none. `outputs[state]` is a label
    index. An acceptor answers once for a word, and rejects if the run leaves the table. With
    `per_position`, it answers for each prefix, and has no answer from there on.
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
        return answers(self, trace(self, inputs))


def sink_output(automaton: Automaton) -> int:
    """What `automaton` answers once a run has left its table."""
    return NO_ANSWER if automaton.per_position else REJECT


def completed(automaton: Automaton) -> tuple[Ints, Ints]:
    """Transitions and outputs with a sink as the last state, which is where -1 points."""
    sink_row = np.full_like(automaton.transitions[:1], NOWHERE)
    return (
        np.vstack([automaton.transitions, sink_row]),
        np.append(automaton.outputs, sink_output(automaton)),
    )


def trace(automaton: Automaton, inputs: Ints) -> Ints:
    """The state after each prefix, the empty one first; -1 once the run has left the table."""
    transitions, _ = completed(automaton)
    # Padding is symbol -1, so a last column that stays put takes care of it.
    table = np.column_stack([transitions, np.append(np.arange(len(automaton)), NOWHERE)])
    states = np.zeros((inputs.shape[1] + 1, len(inputs)), dtype=np.int32)
    for position, symbols in enumerate(inputs.T):
        states[position + 1] = table[states[position], symbols]
    return states.T


def answers(automaton: Automaton, states: Ints) -> Ints:
    """The outputs of the runs that `trace` returned."""
    _, outputs = completed(automaton)
    return outputs[states if automaton.per_position else states[:, -1]]


def breadth_first(automaton: Automaton) -> dict[int, tuple[int, int]]:
    """Each reachable state, nearest first, with the (state, symbol) that first leads to it."""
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
    """The states of `order` as 0, 1, 2, ... Transitions to any other state are dropped."""
    numbers = np.full(len(automaton) + 1, NOWHERE)
    numbers[order] = np.arange(len(order))
    return Automaton(
        numbers[automaton.transitions[order]], automaton.outputs[order], automaton.per_position
    )


def in_breadth_first_order(automaton: Automaton) -> Automaton:
    """Its reachable states alone, numbered nearest first."""
    return renumbered(automaton, list(breadth_first(automaton)))
