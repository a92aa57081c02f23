"""Writing automata in Graphviz's DOT language.

The output has one statement on each line and a label on every state, which is the only form that
AALpy reads.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum

from peanobench.automata.automaton import NOWHERE, Automaton
from peanobench.data import NO_ANSWER, REJECT, UNANSWERED, Space

# An automaton's outputs cannot be negative, but a file's can. So integers are stored plus this.
INTEGER_OFFSET = 10**15


class Kind(StrEnum):
    """The kinds of machine that a file can hold."""

    ACCEPTOR = "acceptor"
    MOORE = "moore"
    MEALY = "mealy"

    @property
    def noun(self) -> str:
        return "an acceptor" if self is Kind.ACCEPTOR else f"a {self.capitalize()} machine"


@dataclass(frozen=True)
class Notation:
    """How a user's DOT files spell the symbols and outputs that an `Automaton` holds as integers.

    Attributes:
        space: The names of the symbols and labels. If it has no labels, outputs are integers.
        sink: The output of the sink, the state that all missing transitions lead to. It is None
            unless the files are Moore or Mealy machines that have a sink.
        names: If outputs are integers, the few that are not, such as "full".
        slash: What stands between an input and its output. It is None but for Mealy machines.
    """

    space: Space
    sink: str | None = None
    names: tuple[str, ...] = ()
    slash: str | None = None

    @property
    def kind(self) -> Kind:
        if self.space.form == "word":
            return Kind.ACCEPTOR
        return Kind.MOORE if self.slash is None else Kind.MEALY

    def output(self, label: str) -> int:
        """Convert a label in a file to an automaton's output."""
        if self.space.labels is None and label not in self.names:
            return INTEGER_OFFSET + int(label)
        return (self.space.labels or self.names).index(label)

    def label(self, output: int) -> str:
        """Convert an automaton's output to its label in a file."""
        if not self.spells(output):
            return UNANSWERED
        names = self.space.labels or self.names
        return names[output] if output < len(names) else str(output - INTEGER_OFFSET)

    def spells(self, output: int) -> bool:
        """Whether `output` has a label. A rule that has gone astray can make one that has none."""
        if self.space.labels is None and output >= (INTEGER_OFFSET // 2 if self.names else 0):
            return True
        return NO_ANSWER < output < len(self.space.labels or self.names)


def dot_text(automaton: Automaton, notation: Notation) -> str:
    """Return the DOT source of `automaton`.

    Missing transitions go to a sink: always in an acceptor, and otherwise only if `notation` has
    one. A Mealy machine has each state's output on the transitions that enter it.
    """
    return "".join(f"{line}\n" for line in _statements(automaton, notation))


def _statements(automaton: Automaton, notation: Notation) -> Iterator[str]:
    rows, outputs, kind = automaton.transitions.tolist(), automaton.outputs.tolist(), notation.kind
    wants_sink = kind is Kind.ACCEPTOR or notation.sink is not None
    has_sink = wants_sink and NOWHERE in automaton.transitions
    # NOWHERE is -1, so it indexes the sink if that comes last.
    rows += [[NOWHERE] * len(rows[0])] * has_sink
    labels = [*map(notation.label, outputs), notation.sink or ""]
    # In a Mealy machine, states that differ only in their own outputs are one.
    keys = list(map(tuple, rows)) if kind is Kind.MEALY else range(len(rows))
    firsts: dict[object, int] = {}
    same = [firsts.setdefault(key, state) for state, key in enumerate(keys)]
    names = {state: f"s{number}" for number, state in enumerate(firsts.values())}
    if has_sink and same[NOWHERE] != 0:
        names[same[NOWHERE]] = "sink"
    symbols = [_escape(symbol) for symbol in notation.space.symbols]

    yield "digraph automaton {"
    for state, name in names.items():
        if kind is Kind.MOORE:
            output = _escape(labels[state], "|<>{}")
            yield f'{name} [label="{name}|{output}", shape=record, style=rounded];'
        elif kind is Kind.ACCEPTOR and state < len(outputs) and outputs[state] > REJECT:
            yield f'{name} [label="{name}", shape=doublecircle];'
        else:
            yield f'{name} [label="{name}"];'
    for state, name in names.items():
        for symbol, target in zip(symbols, rows[state], strict=True):
            if target != NOWHERE or has_sink:
                output = "" if notation.slash is None else notation.slash + _escape(labels[target])
                yield f'{name} -> {names[same[target]]} [label="{symbol}{output}"];'
    yield '__start0 [label="", shape=none];'
    yield '__start0 -> s0 [label=""];'
    yield "}"


def _escape(text: str, special: str = "") -> str:
    """Escape quotes and `special` characters. Text read from DOT keeps the escapes that it has."""
    pattern = rf'\\[^"]|([\\"{re.escape(special)}])'
    return re.sub(pattern, lambda found: "\\" * bool(found[1]) + found[0], text, flags=re.S)
