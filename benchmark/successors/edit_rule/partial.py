"""Growing only the part of a machine that is asked for."""

from peanobench import limits
from peanobench.automata.lazy import TooLarge
from peanobench.automata.table import Automaton
from peanobench.successors.edit_rule.node import Node, Version, nodes_of
from peanobench.successors.edit_rule.program import Program
from peanobench.successors.edit_rule.step import Step


class _Needs(Exception):
    """An edit must wait for another. A stack of these stands in for recursion a level deep."""

    def __init__(self, node: Node, time: int) -> None:
        self.wanted = node, time


class PartialGrowth:
    """A state that is left alone for more than `longest_rest` steps is taken to be finished.

    Without that, one state would depend on its neighbours a step before, and so on all the rest.
    """

    def __init__(self, program: Program, model: Automaton, longest_rest: int) -> None:
        self.start, self.states, self.edits = nodes_of(model)[0], len(model), 0
        self._program, self._longest_rest = program, longest_rest
        self._steps: dict[int, Step] = {}

    def version(self, node: Node, time: int) -> Version:
        stack = [] if self._is_known(node, time) else [(node, time)]
        while stack:
            if self._is_known(*stack[-1]):
                stack.pop()
                continue
            try:
                self._decide_next(stack[-1][0])
            except _Needs as needs:
                stack.append(needs.wanted)
        return node.version(time)

    def share_of_limits(self) -> float:
        return max(self.states / limits.MAX_STATES, self.edits / limits.MAX_EDITS)

    def _is_known(self, node: Node, time: int) -> bool:
        return node.decided >= time or node.decided - node.edited > self._longest_rest

    def _decide_next(self, node: Node) -> None:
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
                    raise _Needs(node, time - 1)
                return node.version(time - 1)

            self._steps[time] = self._program.step(time, self.start, old)
        return self._steps[time]
