"""Writing DOT in the one form that AALpy reads: a statement a line, and a label on every state."""

import re
from collections.abc import Iterator

from peanobench.automata.table import NOWHERE, Automaton
from peanobench.data import REJECT
from peanobench.dot.notation import Notation


def dot_text(automaton: Automaton, notation: Notation) -> str:
    """An acceptor gets a sink where it needs one, and a Moore machine if its sources had one."""
    return "".join(f"{line}\n" for line in _lines(automaton, notation))


def _lines(automaton: Automaton, notation: Notation) -> Iterator[str]:
    rows, outputs = automaton.transitions.tolist(), automaton.outputs.tolist()
    if automaton.per_position:
        looks = [_record(notation.label(output)) for output in outputs]
        sink = None if notation.sink is None else _record(notation.sink)
    else:
        looks = ['", shape=doublecircle' if output > REJECT else '"' for output in outputs]
        sink = '"'
    names = [f"s{state}" for state in range(len(rows))]
    if sink is not None and NOWHERE in automaton.transitions:
        # As the last state, it is where NOWHERE points.
        names, looks = [*names, "sink"], [*looks, sink]
        rows.append([NOWHERE] * len(rows[0]))
    symbols = [_escaped(symbol) for symbol in notation.space.symbols]
    yield "digraph automaton {"
    for name, look in zip(names, looks, strict=True):
        yield f'{name} [label="{name}{look}];'
    for name, row in zip(names, rows, strict=True):
        for symbol, target in zip(symbols, row, strict=True):
            if target != NOWHERE or sink is not None:
                yield f'{name} -> {names[target]} [label="{symbol}"];'
    yield '__start0 [label="", shape=none];'
    yield '__start0 -> s0 [label=""];'
    yield "}"


def _record(output: str) -> str:
    return f'|{_escaped(output, "|<>{}")}", shape=record, style=rounded'


def _escaped(text: str, special: str = "") -> str:
    """Text is kept as DOT to_override it, so an escape that is there already stays as it is."""
    pattern = rf'\\[^"]|([\\"{re.escape(special)}])'
    return re.sub(pattern, lambda found: "\\" * bool(found[1]) + found[0], text, flags=re.S)
