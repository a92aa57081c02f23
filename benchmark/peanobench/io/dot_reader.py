"""Reading a user's automata, one for each level, from files in Graphviz's DOT language.

A file goes through three steps: `dot_parser` makes it a `Graph`; `dot_diagram` reads that as a
`StateDiagram`; and here, with all the levels in view, that becomes an `Automaton`.
"""

import logging
import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from peanobench import limits
from peanobench.automata.algorithms import equivalent, minimise
from peanobench.automata.automaton import Automaton, explore
from peanobench.data import NO_ANSWER, Space
from peanobench.errors import BadInput
from peanobench.io.dot_diagram import Drawing, State, StateDiagram, infer_kind, to_diagrams
from peanobench.io.dot_parser import parse
from peanobench.io.dot_writer import Kind, Notation
from peanobench.io.files import read_text

log = logging.getLogger(__name__)

ACCEPTOR_LABELS = ("0 (reject)", "1 (accept)")
INTEGER = re.compile(r"0|-?[1-9][0-9]{0,11}")


def read_levels(files: Sequence[str], kind: Kind | None = None) -> tuple[Notation, list[Automaton]]:
    """Read the automata of levels 1, 2, ..., and check that they form a progression.

    Args:
        files: One DOT file for each level, in order. At least two are needed.
        kind: The kind of machine that they hold. By default their labels and shapes tell.

    Returns:
        How the files spell symbols and outputs, and each file's minimal automaton without a sink.
        For a Mealy machine, that is the Moore machine that gives the same outputs.

    Raises:
        BadInput: If a file is no deterministic automaton, the kinds or the alphabets differ, or a
            level is smaller than or equivalent to the one before.
    """
    drawings = _read_drawings(files)
    if len(files) < 2:
        raise BadInput(f"too few levels: {files[0]} alone shows no step; give at least two files")
    kind = kind or infer_kind(drawings)
    diagrams = to_diagrams(drawings, kind)
    symbols = _common_alphabet(diagrams)
    if kind is Kind.ACCEPTOR:
        notation = Notation(Space("word", symbols, ACCEPTOR_LABELS))
    else:
        slash = _usual_slash(drawings) if kind is Kind.MEALY else None
        notation = _notation_with_outputs(diagrams, symbols, slash)
    automata = [minimise(_to_automaton(diagram, notation)) for diagram in diagrams]
    if kind is not Kind.ACCEPTOR:
        _warn_of_lone_output(diagrams)
    _check_order(files, automata, kind)
    return notation, automata


def _check_order(files: Sequence[str], automata: list[Automaton], kind: Kind) -> None:
    def size(automaton: Automaton) -> int:
        rows = automaton.transitions
        return len(np.unique(rows, axis=0) if kind is Kind.MEALY else rows)

    for (before, lower), (file, upper) in pairwise(zip(files, automata, strict=True)):
        if size(upper) < size(lower):
            raise BadInput(
                f"the levels are out of order: {file} has fewer states than {before}, which comes "
                f"before it ({size(upper)} against {size(lower)}, once minimised)"
            )
        if equivalent(lower, upper):
            raise BadInput(f"the levels are out of order: {file} repeats {before}")


def _read_drawings(files: Sequence[str]) -> list[Drawing]:
    if len(files) > limits.MAX_DEPTH:
        raise BadInput(f"{len(files)} files are more than the limit of {limits.MAX_DEPTH} levels")
    drawings, states, edges = [], 0, 0
    for file in files:
        graph = parse(read_text(file, limits.MAX_DOT_CHARACTERS), file)
        states, edges = states + len(graph.nodes), edges + len(graph.edges)
        for count, limit, what in (
            (states, limits.MAX_DOT_STATES, "states"),
            (edges, limits.MAX_DOT_EDGES_IN_ALL, "edges"),
        ):
            if count > limit:
                raise BadInput(f"with {file}, the levels pass the limit of {limit:,} {what} in all")
        drawings.append(Drawing(graph))
    return drawings


def _common_alphabet(diagrams: list[StateDiagram]) -> tuple[str, ...]:
    first, *later = diagrams
    # Without a sink, level 1 may be too small to use every symbol.
    if len(later) > 1 and set(first.symbols) < set(later[0].symbols) and not first.is_complete():
        diagrams = later
    usual = Counter(frozenset(each.symbols) for each in diagrams).most_common(1)[0][0]
    typical = next(each for each in diagrams if set(each.symbols) == usual)
    for diagram in diagrams:
        for has, lacks in (diagram, typical), (typical, diagram):
            if extra := set(has.symbols) - set(lacks.symbols):
                raise BadInput(
                    f"different alphabets: {has.symbols[min(extra)]} has the symbol "
                    f"{min(extra)!r}, and {lacks.file} does not"
                )
    if not usual:
        raise BadInput(f"{typical.file} has no transitions")
    return tuple(sorted(usual))


def _usual_slash(drawings: list[Drawing]) -> str:
    """AALpy takes spaces beside the slash for part of the symbols, so they are written back."""
    found = (re.search(" ?/ ?", edge.label) for each in drawings for edge in each.edges)
    return Counter(match[0] for match in found if match).most_common(1)[0][0]


def _outputs(diagram: StateDiagram) -> set[str]:
    return {state.output for state in diagram.transitions if state.output is not None}


def _notation_with_outputs(
    diagrams: list[StateDiagram], symbols: tuple[str, ...], slash: str | None
) -> Notation:
    """Integers are numbers if all outputs are, or if they keep coming, as a count with "full"."""
    sink = _sink_output(diagrams)
    labels = sorted({label for each in diagrams for label in _outputs(each)} - {sink})
    names = tuple(label for label in labels if not INTEGER.fullmatch(label))
    if not names or any(map(INTEGER.fullmatch, _outputs(diagrams[-1]) - _outputs(diagrams[-2]))):
        return Notation(Space("positions", symbols, None), sink, names, slash)
    return Notation(Space("positions", symbols, tuple(labels)), sink, slash=slash)


def _sink_output(diagrams: list[StateDiagram]) -> str | None:
    """Find an output that every complete machine has, on traps only, and that no other has."""
    complete, ordinary = [], set[str | None]()
    for each in diagrams:
        if is_complete := each.is_complete():
            complete.append(_outputs(each))
        traps = set(filter(each.is_trap, each.transitions)) - {each.start} if is_complete else set()
        ordinary |= {state.output for state in each.transitions.keys() - traps}
    return min(set.intersection(*complete) - ordinary, default=None) if complete else None


def _warn_of_lone_output(diagrams: list[StateDiagram]) -> None:
    """A name that only one level has may be a slip, and so may a sink that only one level has."""
    levels = Counter(name for each in diagrams for name in {s.output for s in each.transitions})
    for diagram in diagrams:
        for (node, output), place in diagram.places.items():
            if levels[output] == 1 and not INTEGER.fullmatch(output or ""):
                what = f"the output {output!r} is"
                if output is None:
                    what = f"{node!r} has no output, and so is a sink, which is"
                log.warning("warning: %s: %s in no other level", place, what)
                return


def _to_automaton(diagram: StateDiagram, notation: Notation) -> Automaton:
    symbols, per_position = notation.space.symbols, notation.kind is not Kind.ACCEPTOR

    def step(state: State, symbol: int) -> State | None:
        target = diagram.transitions[state].get(symbols[symbol])
        if per_position and target is not None and target.output in (None, notation.sink):
            return None if diagram.is_trap(target) else target
        return target

    def output(state: State) -> int:
        if not per_position:
            return state.output is not None
        if state.output is not None:
            return notation.output(state.output)
        if notation.kind is Kind.MEALY:
            # This is the start. A Mealy machine says nothing before its first symbol.
            return NO_ANSWER
        raise BadInput(
            f'{diagram.places[state]}: {state.node!r} has no output, as in label="{state.node}|0"'
        )

    return explore(diagram.start, step, output, len(symbols), per_position)
