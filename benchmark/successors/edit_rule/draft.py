"""An automaton that is edited in place, one level at a time."""

from collections import deque
from collections.abc import Callable

import numpy as np

from peanobench.automata.table import NOWHERE, Automaton, breadth_first
from peanobench.core.data import Word
from peanobench.core.limits import MAX_STATES
from peanobench.successors.edit_rule.actions import FROM_START, Action, Verb
from peanobench.successors.edit_rule.features import Features, follow, probes, surroundings

# A rule whose new states keep making new states would never finish its step.
MAX_PATH = 64

Decide = Callable[[int, int, Features], Action]
"""The action for a slot, given its state, its symbol and its features."""


class Overgrown(Exception):
    pass


class Draft:
    def __init__(self, automaton: Automaton) -> None:
        self.rows: list[list[int]] = automaton.transitions.tolist()
        self.outputs: list[int] = automaton.outputs.tolist()
        self._per_position = automaton.per_position
        self._entries = breadth_first(automaton)
        self._probes = probes(len(self.rows[0]))
        # Who points, or once pointed, at each state.
        self._sources: list[list[int]] = [[] for _ in self.rows]
        for state in self._entries:
            for target in set(self.rows[state]) - {NOWHERE}:
                self._sources[target].append(state)
        self._unsettled = set(self._entries)

    def automaton(self) -> Automaton:
        return Automaton(np.array(self.rows), np.array(self.outputs), self._per_position)

    def resolve(self, state: int, origin: int, word: Word) -> int:
        """The state that an address names from `state`, in the machine as rebuilt so far."""
        if origin == FROM_START:
            return follow(self.rows, 0, word)
        for _ in range(origin):
            state, _ = self._entries.get(state, (NOWHERE, NOWHERE))
        return follow(self.rows, state, word)

    def step(self, decide: Decide) -> None:
        """Go one level up: decide the slots of old states in order, then those of new ones.

        A state that was left alone will be again until its surroundings change, so only the
        others are revisited. That makes the cost of a step follow the size of the change.
        """
        queue: deque[tuple[int, Word, Features]] = deque(
            (state, (), surroundings(self.rows, state, self._entries[state][1], self._probes))
            for state in sorted(self._unsettled)
        )
        self._unsettled = set()
        changed = set()
        while queue:
            state, path, around = queue.popleft()
            row = self.rows[state]
            for symbol, before in enumerate(row):
                action = decide(state, symbol, (path, symbol, *around))
                if action.verb == Verb.KEEP:
                    continue
                self._unsettled.add(state)
                if action.verb == Verb.NEW:
                    row[symbol] = self._add_state(state, symbol, action.output, path)
                    queue.append((row[symbol], (*path, symbol), around))
                    changed.add(row[symbol])
                elif action.verb == Verb.GO:
                    row[symbol] = self.resolve(state, action.origin, action.word)
                else:
                    row[symbol] = NOWHERE
                if row[symbol] != before:
                    changed.add(state)
                    if row[symbol] != NOWHERE:
                        self._sources[row[symbol]].append(state)
        self._unsettled.update(changed, *(self._sources[state] for state in changed))

    def _add_state(self, parent: int, symbol: int, output: int, path: Word) -> int:
        if len(self.rows) >= MAX_STATES:
            raise Overgrown(f"the automaton would pass the limit of {MAX_STATES:,} states")
        if len(path) >= MAX_PATH:
            raise Overgrown(f"one step would add a path of more than {MAX_PATH} new states")
        self._entries[len(self.rows)] = (parent, symbol)
        self.rows.append([NOWHERE] * len(self.rows[0]))
        self.outputs.append(output)
        self._sources.append([])
        return len(self.rows) - 1
