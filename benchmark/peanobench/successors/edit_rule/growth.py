"""Applying an edit rule many times, to get the automaton of a higher level.

There are two ways, which the tests check against each other. `FullGrowth` builds every state.
`LazyGrowth` builds only those that an input visits, and so reaches levels whose tables would not
fit in memory. `Unfolding` chooses between them, and `EditRule` is the interface to all three.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice, pairwise, takewhile
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from peanobench import OutOfReach, limits
from peanobench.automata import (
    Automaton,
    LazyAutomaton,
    Machine,
    TooLarge,
    explore,
    reachable,
)
from peanobench.data import NO_ANSWER, Ints

from .program import Groups, Program, columns_of, expand_symbols, merge_symbols
from .step import Node, Step, Version, nodes_of

# An automaton of up to this many states is always built in full.
SMALL = 3000
# To measure a rule's growth, this many steps are built in full, or as many as fit in
# SMALL + SAMPLE_GROWTH * (the given states).
SAMPLE_STEPS = 24
SAMPLE_GROWTH = 40
# Lazy growth needs a bound on the idle steps between two edits of a state. If the sample shows
# more than this, the gap may widen with the level, and the automaton is built in full.
MAX_IDLE_STEPS = 2
# The states built for earlier inputs are dropped once they use this share of the limits.
KEPT_SHARE = 0.25
# If a rule leaves no state unreachable in this many steps, later steps skip the search for them.
STEPS_WATCHED = 3
# The longest recurrence that `extrapolate` fits.
MAX_ORDER = 6


class EditRule:
    """A learned successor: `rule(model, times)` is the automaton `times` levels above `model`.

    Args:
        program: The cases that decide each edit.
        groups: For each of the program's symbols, the task's symbols that it stands for.
    """

    def __init__(self, program: Program, groups: Groups) -> None:
        self.program, self.groups = program, groups
        self._latest: Unfolding | None = None

    def __call__(self, model: Automaton, times: int) -> Machine:
        return self.unfold(model).at(times)

    def unfold(self, model: Automaton) -> "Unfolding":
        """All levels above `model`. The latest result is cached, since callers ask for many."""
        if self._latest is None or self._latest.model is not model:
            self._latest = Unfolding(self.program, self.groups, model)
        return self._latest

    def state(self) -> dict[str, Any]:
        """What is stored of the rule, as values that JSON can hold."""
        return {"groups": self.groups, "old": self.program.old, "new": self.program.new}


class Unfolding:
    """The levels above `model`, each as a table if it is small and as a lazy automaton if not."""

    def __init__(self, program: Program, groups: Groups, model: Automaton) -> None:
        self.model = model
        self._program, self._merged = program, merge_symbols(model, groups)
        self._groups, self._columns = groups, columns_of(groups)
        self._full = FullGrowth(program, self._merged)
        self._lazy: LazyGrowth | None = None
        sample_states = min(SMALL + SAMPLE_GROWTH * len(model), limits.MAX_STATES)
        self._full.advance_up_to(SAMPLE_STEPS, sample_states)
        self._longest_idle = self._full.longest_idle
        self._last_small = _last_within(self._full.states, SMALL, limits.MAX_LEVEL)

    def at(self, times: int) -> Machine:
        """The automaton after `times` steps.

        Raises:
            OutOfReach: If it is too large for a table, and the rule cannot be applied lazily.
        """
        if times > self._last_small and self._longest_idle <= MAX_IDLE_STEPS:
            return _LazyLevel(self, times, self.model.per_position)
        try:
            return self.table(times)
        except TooLarge as error:
            with suppress(TooLarge):
                self.table(error.times)
            last = self._full.steps
            raise OutOfReach(str(error), self.table(last), last) from None

    def table(self, times: int) -> Automaton:
        """The full table after `times` steps.

        Raises:
            TooLarge: If it would exceed the limits, as soon as the steps so far predict that.
        """
        full, checked_at = self._full, 0
        while full.steps < times:
            if full.states[-1] > 1.5 * checked_at:
                checked_at = full.states[-1]
                _check_projected_size(full, times)
            full.advance(limits.MAX_STATES)
        return expand_symbols(full.table(times), self._groups)

    def outputs_along(self, word: list[int], times: int) -> list[int]:
        """The outputs along `word` after `times` steps. Past the limits, all are `NO_ANSWER`."""
        if self._lazy is None or self._lazy.share_of_limits() > KEPT_SHARE:
            self._lazy = LazyGrowth(self._program, self._merged, self._longest_idle)
        growth = self._lazy
        try:
            versions = [growth.version(growth.start, times)]
            for symbol in word:
                if (node := versions[-1].row[self._columns[symbol]]) is None:
                    break
                versions.append(growth.version(node, times))
        except TooLarge:
            return [NO_ANSWER] * (len(word) + 1)
        return [version.output for version in versions]


@dataclass
class _LazyLevel(LazyAutomaton):
    unfolding: Unfolding
    times: int
    per_position: bool

    def outputs_along(self, word: list[int]) -> list[int]:
        return self.unfolding.outputs_along(word, self.times)

    def table(self) -> Automaton:
        return self.unfolding.table(self.times)

    def __call__(self, inputs: Ints) -> Ints:
        # The given automaton has the same alphabet, and refuses any index outside it.
        self.unfolding.model(np.unique(inputs)[:, None])
        return super().__call__(inputs)


def _check_projected_size(full: "FullGrowth", times: int) -> None:
    """Raise `TooLarge` if the growth so far would pass a limit within `times` steps."""
    budgets = (full.states, limits.MAX_STATES, "states"), (full.edits, limits.MAX_EDITS, "edits")
    last, excess = min(
        (_last_within(totals, limit, times), f"{limit:,} {unit}") for totals, limit, unit in budgets
    )
    if last < times:
        raise TooLarge(f"the automaton would pass the limit of {excess}", last)


def _last_within(totals: list[int], limit: int, most: int) -> int:
    """The most steps, up to `most`, after which the extrapolated total is within `limit`."""
    ahead = islice(extrapolate(totals), most + 1)
    return max(sum(1 for _ in takewhile(lambda total: total <= limit, ahead)) - 1, 0)


class FullGrowth:
    """Builds the whole automaton, one step at a time.

    If a step leaves a state alone, so will the next, unless a state that its conditions looked at
    has changed. Such idle states are skipped, so a step takes time in proportion to its edits.

    Attributes:
        states, edits: The running totals after 0, 1, 2, ... steps.
        longest_idle: The most steps for which a state was left alone and then edited.
    """

    def __init__(self, program: Program, model: Automaton) -> None:
        nodes = nodes_of(model)
        self.states, self.edits, self.longest_idle = [len(nodes)], [0], 0
        self._program, self._model, self._start = program, model, nodes[0]
        self._has_unreachable = False
        # The states that the next step must visit. A dict, since their order must be fixed.
        self._pending = dict.fromkeys(nodes.values())
        # For each state, the idle states whose last decision looked at it.
        self._readers: dict[Node, list[Node]] = defaultdict(list)

    @property
    def steps(self) -> int:
        return len(self.states) - 1

    def table(self, times: int) -> Automaton:
        """The automaton after `times` steps, which must have been taken already."""
        return explore(
            self._start,
            lambda node, symbol: node.version(times).row[symbol],
            lambda node: node.version(times).output,
            self._model.transitions.shape[1],
            self._model.per_position,
        )

    def advance_up_to(self, steps: int, max_states: int) -> None:
        """Take `steps` more steps, or as many as stay within `max_states`."""
        with suppress(TooLarge):
            for _ in range(steps):
                self.advance(max_states)

    def advance(self, max_states: int) -> None:
        """Take one step. If that would pass `max_states`, raise `TooLarge` and edit nothing."""
        time, read = self.steps + 1, set()

        def old(node: Node) -> Version:
            read.add(node)
            return node.versions[-1]

        step = self._program.step(time, self._start, old)
        edits = {}
        # `step.made` grows during the loop, so new states are edited too.
        for node in chain(self._pending, step.made):
            read.clear()
            if (version := self._program.edit(step, node)) is None:
                for each in read:
                    self._readers[each].append(node)
                continue
            edits[node] = version
            if self.states[-1] + len(step.made) > max_states:
                reason = f"the automaton would pass the limit of {max_states:,} states"
                raise TooLarge(reason, self.steps)
        self._pending = dict.fromkeys(edits)
        for node, version in edits.items():
            self.longest_idle = max(self.longest_idle, time - node.edited - 1)
            node.versions.append(version)
            node.edited = time
            self._pending.update(dict.fromkeys(self._readers.pop(node, ())))
        if self._has_unreachable or time <= STEPS_WATCHED:
            self._drop_unreachable()
        self.states.append(self.states[-1] + len(step.made))
        self.edits.append(self.edits[-1] + len(edits))

    def _drop_unreachable(self) -> None:
        """Stop editing the states that no word reaches, which could add new states for ever."""
        reached = set(reachable(self._start, lambda node: filter(None, node.versions[-1].row)))
        self._has_unreachable |= not reached.issuperset(self._pending)
        self._pending = {node: None for node in self._pending if node in reached}


class _Dependency(Exception):
    """Raised when an edit needs the version of `node` at `time`, which is not yet known.

    `LazyGrowth.version` keeps these on a stack, since recursion would go as deep as the level.
    """

    def __init__(self, node: Node, time: int) -> None:
        self.wanted = node, time


class LazyGrowth:
    """Builds only the states that are asked for, and those that their edits depend on.

    A state that has been idle for more than `longest_idle` steps is assumed never to change again.
    Otherwise it would depend on its neighbours a step earlier, they on theirs, and so on over the
    whole automaton.
    """

    def __init__(self, program: Program, model: Automaton, longest_idle: int) -> None:
        self.start, self.states, self.edits = nodes_of(model)[0], len(model), 0
        self._program, self._longest_idle = program, longest_idle
        self._steps: dict[int, Step] = {}

    def version(self, node: Node, time: int) -> Version:
        """The transitions and output of `node` after step `time`. May raise `TooLarge`."""
        stack = [] if self._is_known(node, time) else [(node, time)]
        while stack:
            if self._is_known(*stack[-1]):
                stack.pop()
                continue
            try:
                self._decide_next(stack[-1][0])
            except _Dependency as dependency:
                stack.append(dependency.wanted)
        return node.version(time)

    def share_of_limits(self) -> float:
        """The fraction used of the limit on states or on edits, whichever is larger."""
        return max(self.states / limits.MAX_STATES, self.edits / limits.MAX_EDITS)

    def _is_known(self, node: Node, time: int) -> bool:
        return node.decided >= time or node.decided - node.edited > self._longest_idle

    def _decide_next(self, node: Node) -> None:
        """Apply the next step to `node`, or raise `_Dependency` if another state must go first."""
        step = self._step(node.decided + 1)
        made = len(step.made)
        try:
            version = self._program.edit(step, node)
        finally:
            self.states += len(step.made) - made
        node.decided = step.time
        if version is not None:
            node.versions.append(version)
            node.edited = step.time
            self.edits += 1
        if self.share_of_limits() > 1:
            raise TooLarge("the input needs more states or edits than the limits allow")

    def _step(self, time: int) -> Step:
        if time not in self._steps:

            def old(node: Node) -> Version:
                if not self._is_known(node, time - 1):
                    raise _Dependency(node, time - 1)
                return node.version(time - 1)

            self._steps[time] = self._program.step(time, self.start, old)
        return self._steps[time]


# --- Predicting the size of later levels ---


def extrapolate(totals: Sequence[int]) -> Iterator[int]:
    """Yield `totals`, and then predictions of the later terms, without end.

    The increments follow the shortest linear recurrence that fits the latest of them, which is
    exact for polynomial and exponential growth. If none fits, a polynomial is used, which tends to
    underestimate.
    """
    yield from totals
    total, added = totals[-1], [high - low for low, high in pairwise(totals)] or [0]
    weights = _recurrence(added)
    while True:
        recent = added[-len(weights) :]
        added = [*recent, sum(w * each for w, each in zip(weights, recent, strict=True))]
        total += added[-1]
        yield total


def _recurrence(terms: list[int]) -> list[int]:
    """Integer weights that give a term from those just before it, oldest first."""
    for order in range(1, MAX_ORDER + 1):
        # Some weights always solve `order` equations, so it takes one more to test them.
        if len(latest := terms[-2 * order - 3 :]) <= 2 * order:
            break
        windows = sliding_window_view(np.array(latest), order + 1)
        weights = np.linalg.lstsq(windows[:, :-1], windows[:, -1])[0].round().astype(int)
        if np.array_equal(windows[:, :-1] @ weights, windows[:, -1]):
            return list(weights.tolist())
    order = 1
    while order < min(len(terms), MAX_ORDER) and np.diff(terms, order).min() > 0:
        order += 1
    return [(-1) ** (back + 1) * math.comb(order, back) for back in range(order, 0, -1)]
