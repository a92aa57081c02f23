"""AALpy's machines as tables, cut down to what their data supports."""

from dataclasses import replace

import numpy as np
from aalpy import MooreMachine

from peanobench.automata.minimise import minimise, trim
from peanobench.automata.table import NOWHERE, Automaton
from peanobench.core.data import NO_ANSWER, PAD, REJECT, Batch, Ints, word_lengths


def table_of(machine: MooreMachine[int, int], symbols: int, per_position: bool) -> Automaton:
    """A state that the data never labelled has the output None."""
    states = sorted(machine.states, key=lambda state: state is not machine.initial_state)
    numbers = {state.state_id: number for number, state in enumerate(states)}
    transitions = np.full((len(states), symbols), NOWHERE)
    for row, state in zip(transitions, states, strict=True):
        for symbol, target in state.transitions.items():
            row[symbol] = numbers[target.state_id]
    silent = NO_ANSWER if per_position else REJECT
    outputs = [silent if state.output is None else state.output for state in states]
    return Automaton(transitions, np.array(outputs), per_position)


def supported(automaton: Automaton, inputs: Ints) -> Automaton:
    """Beyond its data a model is arbitrary, so keep only what the inputs that it accepts use."""
    support = inputs if automaton.per_position else inputs[automaton(inputs) != REJECT]
    return minimise(trim(automaton, support))


def labels_empty_word(data: Batch) -> bool:
    if data.targets.ndim > 1:
        return bool((data.targets[:, 0] != PAD).any())
    return bool((word_lengths(data.inputs) == 0).any())


def with_simplest_start(automaton: Automaton) -> Automaton:
    """Where no example labels the empty word, its output is whichever saves a state."""
    if (automaton.transitions == 0).any():
        return automaton
    choices = sorted({REJECT, *automaton.outputs[1:].tolist()})
    tries = (replace(automaton, outputs=np.append(each, automaton.outputs[1:])) for each in choices)
    return min(map(minimise, tries), key=len)
