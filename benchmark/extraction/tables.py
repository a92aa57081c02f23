"""AALpy's machines as tables, cut down to what their data supports."""

import numpy as np
from aalpy import MooreMachine

from peanobench.automata.minimise import minimise, trim
from peanobench.automata.table import NOWHERE, Automaton
from peanobench.core.data import NO_ANSWER, REJECT, Ints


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
