"""Exact algorithms on automata: comparing two over all words, and making one smaller."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from peanobench.automata.automaton import (
    NOWHERE,
    Automaton,
    completed,
    in_breadth_first_order,
    sink_output,
    trace,
)
from peanobench.data import PAD, Ints


def equivalent(first: Automaton, second: Automaton) -> bool:
    """Whether two automata over the same alphabet give the same output on every word.

    Example:
        >>> always = Automaton(np.array([[0]]), np.array([1]))
        >>> equivalent(always, Automaton(np.array([[1], [0]]), np.array([1, 1])))
        True
    """
    return all(one == other for one, other in _output_pairs(first, second))


def extends(larger: Automaton, smaller: Automaton) -> bool:
    """Whether `larger` agrees with `smaller` on every word that `smaller` accepts or answers.

    For acceptors, this says that the language of `smaller` is a subset of that of `larger`.
    """
    sink = sink_output(smaller)
    return all(small in (sink, large) for large, small in _output_pairs(larger, smaller))


def _output_pairs(first: Automaton, second: Automaton) -> Iterator[tuple[int, int]]:
    """Run both automata in step, and yield their outputs at each reachable pair of states."""
    first_rows, first_outputs = (table.tolist() for table in completed(first))
    second_rows, second_outputs = (table.tolist() for table in completed(second))
    queue = [(0, 0)]
    seen = set(queue)
    for one, other in queue:
        yield first_outputs[one], second_outputs[other]
        for pair in zip(first_rows[one], second_rows[other], strict=True):
            if pair not in seen:
                seen.add(pair)
                queue.append(pair)


def minimise(automaton: Automaton) -> Automaton:
    """The equivalent automaton with the fewest states, numbered breadth first.

    States that behave like the sink are dropped, and transitions to them become -1.

    Example:
        The states 1 and 2 are alike, and so one of them is not needed:

        >>> automaton = Automaton(np.array([[1], [2], [1]]), np.array([0, 1, 1]))
        >>> minimise(automaton).transitions.tolist()
        [[1], [1]]
    """
    classes = np.array(equivalence_classes(automaton))
    first = np.unique(classes, return_index=True)[1]
    representative = np.where(classes == classes[NOWHERE], NOWHERE, first[classes])
    merged = replace(automaton, transitions=representative[automaton.transitions])
    return in_breadth_first_order(merged)


def equivalence_classes(automaton: Automaton) -> list[int]:
    """A class number for each state, and last for the sink.

    Two states are in one class if every word, read from either, gives the same output.

    This is Hopcroft's algorithm (1971). It groups the states by output, and splits a group
    whenever a symbol leads only some of its states into another group. That takes O(n log n) time
    for n states; refining all groups in rounds would take O(n^2) on a chain.

    Example:
        >>> automaton = Automaton(np.array([[1], [2], [1]]), np.array([0, 1, 1]))
        >>> start, first, second, sink = equivalence_classes(automaton)
        >>> start != first == second
        True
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
                # Only the smaller half is relabelled and queued, which gives the log factor.
                blocks[number] -= part
                blocks[number], smaller = sorted([blocks[number], part], key=len, reverse=True)
                for state in smaller:
                    classes[state] = len(blocks)
                waiting.append(len(blocks))
                blocks.append(smaller)
    return classes


def trim(automaton: Automaton, inputs: Ints) -> Automaton:
    """Keep only the transitions that the words in `inputs`, (n, T), use. All states stay.

    Example:
        >>> automaton = Automaton(np.array([[0, 1], [1, 0]]), np.array([0, 1]))
        >>> trim(automaton, np.array([[1, 0]])).transitions.tolist()
        [[-1, 1], [1, -1]]
    """
    sources = trace(automaton, inputs)[:, :-1]
    taken = (inputs != PAD) & (sources != NOWHERE)
    used = np.zeros(automaton.transitions.shape, dtype=bool)
    used[sources[taken], inputs[taken]] = True
    return replace(automaton, transitions=np.where(used, automaton.transitions, NOWHERE))
