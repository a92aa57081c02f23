"""Making an automaton smaller."""

from dataclasses import replace

import numpy as np

from peanobench.automata.table import (
    NOWHERE,
    Automaton,
    breadth_first,
    completed,
    renumbered,
    trace,
)
from peanobench.core.data import PAD, Ints


def minimise(automaton: Automaton) -> Automaton:
    """The smallest equivalent automaton, without a sink, its states in breadth-first order."""
    transitions, outputs = completed(automaton)
    first, blocks = np.unique(outputs, return_index=True, return_inverse=True)[1:]
    while True:
        count = len(first)
        signatures = np.column_stack([blocks, blocks[transitions]])
        first, blocks = np.unique(signatures, axis=0, return_index=True, return_inverse=True)[1:]
        blocks = blocks.ravel()
        if len(first) == count:
            break
    representative = np.where(blocks == blocks[NOWHERE], NOWHERE, first[blocks])
    merged = replace(automaton, transitions=representative[automaton.transitions])
    return renumbered(merged, list(breadth_first(merged)))


def trim(automaton: Automaton, inputs: Ints) -> Automaton:
    """Keep only the transitions that the runs of `inputs` use."""
    sources = trace(automaton, inputs)[:, :-1]
    taken = (inputs != PAD) & (sources != NOWHERE)
    used = np.zeros(automaton.transitions.shape, dtype=bool)
    used[sources[taken], inputs[taken]] = True
    return replace(automaton, transitions=np.where(used, automaton.transitions, NOWHERE))
