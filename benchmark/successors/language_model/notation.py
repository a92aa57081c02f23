"""Automata as text, in the paper's notation.

    a # a ( c # c ) a <sep> # c ( <ns> # <ns> ) c <eos>

The first name is the start. Each rule is `# state symbol state`, and transitions that reject are
left out. After `<sep>` come the rules that the next level adds or replaces. Two extensions serve
languages other than the paper's: a step with several new states has a `<ns>` for each, and
`# state = label` gives an output other than the usual, which is that only the start accepts.
"""

from dataclasses import dataclass

import numpy as np

from peanobench.automata.table import NOWHERE, Automaton
from peanobench.core.data import REJECT
from peanobench.successors.language_model.alignment import NoStep

NAMES = 52
RULE, EQUALS, SEPARATOR, END = range(NAMES, NAMES + 4)
ACCEPT = REJECT + 1


class Malformed(Exception):
    pass


def shuffled(text: list[int], rng: np.random.Generator) -> list[int]:
    """The start, and the rules in any order. Those that a later one replaced are left out."""
    in_force = list({tuple(rule[:3]): rule for rule in _rules_in(text)}.values())
    return [text[0], *(token for at in rng.permutation(len(in_force)) for token in in_force[at])]


def _rules_in(text: list[int]) -> list[list[int]]:
    return [text[at : at + 4] for at in range(1, len(text), 4)]


@dataclass(frozen=True)
class Notation:
    """Tokens are the names, the four marks, and then symbols, labels and new states."""

    symbols: int
    labels: int
    new_states: int

    @property
    def symbol_tokens(self) -> range:
        return range(END + 1, END + 1 + self.symbols)

    @property
    def label_tokens(self) -> range:
        return range(self.symbol_tokens.stop, self.symbol_tokens.stop + self.labels)

    @property
    def new_tokens(self) -> range:
        return range(self.label_tokens.stop, self.label_tokens.stop + self.new_states)

    @property
    def size(self) -> int:
        return self.new_tokens.stop

    def write(self, automaton: Automaton) -> list[int]:
        """The text of `automaton`, its states named by their numbers, rules in order of age."""
        if len(automaton) > NAMES:
            raise NoStep(f"{len(automaton)} states are more than the {NAMES} names")
        return [0, *self._rules(self._blank(), automaton, list(range(len(automaton))))]

    def write_step(self, old: Automaton, new: Automaton) -> list[int]:
        """The rules that make `old` into `new`, which is aligned with it."""
        return self._rules(old, new, [*range(len(old)), *self.new_tokens])

    def read(self, text: list[int]) -> Automaton:
        """The automaton of a text whose states may have any names. A later rule wins."""
        start, rules = text[0], _rules_in(text)
        if any(len(rule) != 4 for rule in rules):
            raise Malformed("a rule does not have four tokens")
        names = [token for token in dict.fromkeys(text) if token < NAMES or token >= self.size]
        numbers = {name: number for number, name in enumerate(names)}
        transitions = np.full((len(names), self.symbols), NOWHERE)
        outputs = np.where(np.array(names) == start, ACCEPT, REJECT)
        for mark, source, middle, target in rules:
            if mark != RULE or source not in numbers:
                raise Malformed("a rule does not begin with # and a state")
            if middle in self.symbol_tokens and target in numbers:
                transitions[numbers[source], self.symbol_tokens.index(middle)] = numbers[target]
            elif middle == EQUALS and target in self.label_tokens:
                outputs[numbers[source]] = self.label_tokens.index(target)
            else:
                raise Malformed("a rule is neither a transition nor an output")
        return Automaton(transitions, outputs)

    def _blank(self) -> Automaton:
        return Automaton(np.full((1, self.symbols), NOWHERE), np.array([ACCEPT]))

    def _rules(self, old: Automaton, new: Automaton, names: list[int]) -> list[int]:
        added = len(new) - len(old)
        before = np.pad(old.transitions, [(0, added), (0, 0)], constant_values=NOWHERE)
        outputs_before = np.pad(old.outputs, (0, added), constant_values=REJECT)
        rules = []
        for state, symbol in np.argwhere(before != new.transitions).tolist():
            if (target := int(new.transitions[state, symbol])) == NOWHERE:
                raise NoStep("a transition is removed")
            rule = [RULE, names[state], self.symbol_tokens[symbol], names[target]]
            rules.append((max(state, target), rule))
        for state in np.flatnonzero(outputs_before != new.outputs).tolist():
            label = self.label_tokens[new.outputs[state]]
            rules.append((state, [RULE, names[state], EQUALS, label]))
        return [token for _, rule in sorted(rules, key=lambda aged: aged[0]) for token in rule]
