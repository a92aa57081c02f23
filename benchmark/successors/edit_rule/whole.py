"""Growing all of a machine, a level at a time."""

from collections import defaultdict
from contextlib import suppress
from itertools import chain

from peanobench.automata.explore import explore, reachable
from peanobench.automata.lazy import TooLarge
from peanobench.automata.table import Automaton
from peanobench.successors.edit_rule.node import Node, Version, nodes_of
from peanobench.successors.edit_rule.program import Program

# A rule that strands no state in this many steps is spared the search for such states.
STEPS_WATCHED = 3


class WholeGrowth:
    """A state that was left alone will be again until something that it looked at changes.

    Only the others are revisited, so the cost of a step follows the size of the change.
    `states` and `edits` are the totals after each step. `longest_rest` is the most steps for which
    a state was left alone before being edited again.
    """

    def __init__(self, program: Program, model: Automaton) -> None:
        nodes = nodes_of(model)
        self.states, self.edits, self.longest_rest = [len(nodes)], [0], 0
        self._program, self._model, self._start = program, model, nodes[0]
        self._strands = False
        self._awake = dict.fromkeys(nodes.values())
        self._readers: dict[Node, list[Node]] = defaultdict(list)

    @property
    def steps(self) -> int:
        return len(self.states) - 1

    def table(self, times: int) -> Automaton:
        """The machine after `times` of the steps that were taken."""
        return explore(
            self._start,
            lambda node, symbol: node.version(times).row[symbol],
            lambda node: node.version(times).output,
            self._model.transitions.shape[1],
            self._model.per_position,
        )

    def go_on(self, steps: int, most_states: int) -> None:
        """Take as many of `steps` as fit."""
        with suppress(TooLarge):
            for _ in range(steps):
                self.advance(most_states)

    def advance(self, most_states: int) -> None:
        """Take a step, or raise `TooLarge` and change nothing."""
        time, read = self.steps + 1, set()

        def old(node: Node) -> Version:
            read.add(node)
            return node.versions[-1]

        step = self._program.step(time, self._start, old)
        edits = {}
        # New states are added to `step.made` as this goes.
        for node in chain(self._awake, step.made):
            read.clear()
            if (version := self._program.edit(step, node)) is None:
                for each in read:
                    self._readers[each].append(node)
                continue
            edits[node] = version
            if self.states[-1] + len(step.made) > most_states:
                reason = f"the automaton would pass the limit of {most_states:,} states"
                raise TooLarge(reason, self.steps)
        self._awake = dict.fromkeys(edits)
        for node, version in edits.items():
            self.longest_rest = max(self.longest_rest, time - node.edited - 1)
            node.versions.append(version)
            node.edited = time
            self._awake.update(dict.fromkeys(self._readers.pop(node, ())))
        if self._strands or time <= STEPS_WATCHED:
            self._drop_stranded()
        self.states.append(self.states[-1] + len(step.made))
        self.edits.append(self.edits[-1] + len(edits))

    def _drop_stranded(self) -> None:
        """States that nothing reaches any more would go on sprouting."""
        reached = set(reachable(self._start, lambda node: filter(None, node.versions[-1].row)))
        self._strands |= not reached.issuperset(self._awake)
        self._awake = {node: None for node in self._awake if node in reached}
