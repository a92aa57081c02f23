"""Writing automata in Graphviz's DOT language.

The output has one statement on each line and a label on every state, which is the only form that
AALpy reads.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from peanobench.automata.automaton import NOWHERE, Automaton
from peanobench.data import NO_ANSWER, REJECT, Space, label_text

# An automaton's outputs cannot be negative, but a file's can. So integers are stored plus this.
INTEGER_OFFSET = 10**15


@dataclass(frozen=True)
class Notation:
    """How a user's DOT files spell the symbols and outputs that an `Automaton` holds as integers.

    Attributes:
        space: The names of the symbols and labels. If it has no labels, outputs are integers.
        sink: The output of the sink, the state that all missing transitions lead to. It is None
            unless the files are Moore machines (with an output on each state) that have a sink.
    """

    space: Space
    sink: str | None = None

    def output(self, label: str) -> int:
        """Convert a label in a file to an automaton's output."""
        if self.space.labels is None:
            return INTEGER_OFFSET + int(label)
        return self.space.labels.index(label)

    def label(self, output: int) -> str:
        """Convert an automaton's output to its label in a file."""
        if self.space.labels is None and output != NO_ANSWER:
            return str(output - INTEGER_OFFSET)
        return label_text(self.space, output)


def dot_text(automaton: Automaton, notation: Notation) -> str:
    """Return the DOT source of `automaton`.

    Missing transitions go to a sink: always in an acceptor, and in a Moore machine only if
    `notation` has one.
    """
    return "".join(f"{line}\n" for line in _statements(automaton, notation))


def _statements(automaton: Automaton, notation: Notation) -> Iterator[str]:
    rows, outputs = automaton.transitions.tolist(), automaton.outputs.tolist()
    # A suffix follows the state's name inside its label, closes the quote and adds attributes.
    if automaton.per_position:
        suffixes = [_moore_suffix(notation.label(output)) for output in outputs]
        sink = None if notation.sink is None else _moore_suffix(notation.sink)
    else:
        suffixes = ['", shape=doublecircle' if output > REJECT else '"' for output in outputs]
        sink = '"'
    names = [f"s{state}" for state in range(len(rows))]
    if sink is not None and NOWHERE in automaton.transitions:
        # NOWHERE is -1, so it indexes the sink if that comes last.
        names, suffixes = [*names, "sink"], [*suffixes, sink]
        rows.append([NOWHERE] * len(rows[0]))
    symbols = [_escape(symbol) for symbol in notation.space.symbols]
    yield "digraph automaton {"
    for name, suffix in zip(names, suffixes, strict=True):
        yield f'{name} [label="{name}{suffix}];'
    for name, row in zip(names, rows, strict=True):
        for symbol, target in zip(symbols, row, strict=True):
            if target != NOWHERE or sink is not None:
                yield f'{name} -> {names[target]} [label="{symbol}"];'
    yield '__start0 [label="", shape=none];'
    yield '__start0 -> s0 [label=""];'
    yield "}"


def _moore_suffix(output: str) -> str:
    return f'|{_escape(output, "|<>{}")}", shape=record, style=rounded'


def _escape(text: str, special: str = "") -> str:
    """Escape quotes and `special` characters. Text read from DOT keeps the escapes that it has."""
    pattern = rf'\\[^"]|([\\"{re.escape(special)}])'
    return re.sub(pattern, lambda found: "\\" * bool(found[1]) + found[0], text, flags=re.S)
