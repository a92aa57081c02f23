"""Making an automaton smaller."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from peanobench.automata.table import NOWHERE, Automaton, completed, in_breadth_first_order, trace
from peanobench.data import PAD, Ints


def minimise(automaton: Automaton) -> Automaton:
    """The smallest equivalent automaton, without a sink, its states in breadth-first order."""
    classes = np.array(futures(automaton))
    first = np.unique(classes, return_index=True)[1]
    representative = np.where(classes == classes[NOWHERE], NOWHERE, first[classes])
    merged = replace(automaton, transitions=representative[automaton.transitions])
    return in_breadth_first_order(merged)


def futures(automaton: Automaton) -> list[int]:
    """A number for each state and lastly the sink, shared by those that no word tells apart.

    This is Hopcroft's algorithm. Splitting by rounds would take quadratic time on a chain.
    """
    transitions, outputs = completed(automaton)
    sources: list[list[tuple[int, int]]] = [[] for _ in outputs]
    for state, row in enumerate(transitions.tolist()):
        for symbol, target in enumerate(row):
            sources[target].append((symbol, state))
    classes: list[int] = np.unique(outputs, return_inverse=True)[1].tolist()
    blocks: list[set[int]] = [set() for _ in range(max(classes) + 1)]
    for state, number in enumerate(classes):
        blocks[number].add(state)
    waiting = list(range(len(blocks)))
    while waiting:
        by_symbol: dict[int, list[int]] = defaultdict(list)
        for target in blocks[waiting.pop()]:
            for symbol, state in sources[target]:
                by_symbol[symbol].append(state)
        for states in by_symbol.values():
            parts: dict[int, set[int]] = defaultdict(set)
            for state in states:
                parts[classes[state]].add(state)
            for number, part in parts.items():
                if len(part) == len(blocks[number]):
                    continue
                blocks[number] -= part
                blocks[number], smaller = sorted([blocks[number], part], key=len, reverse=True)
                for state in smaller:
                    classes[state] = len(blocks)
                waiting.append(len(blocks))
                blocks.append(smaller)
    return classes


def trim(automaton: Automaton, inputs: Ints) -> Automaton:
    """Keep only the transitions that the runs of `inputs` use."""
    sources = trace(automaton, inputs)[:, :-1]
    taken = (inputs != PAD) & (sources != NOWHERE)
    used = np.zeros(automaton.transitions.shape, dtype=bool)
    used[sources[taken], inputs[taken]] = True
    return replace(automaton, transitions=np.where(used, automaton.transitions, NOWHERE))
