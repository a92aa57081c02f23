"""A user's files, checked to be the levels of one progression."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from peanobench import limits
from peanobench.automata.compare import equivalent
from peanobench.automata.explore import explore
from peanobench.automata.minimise import minimise
from peanobench.automata.table import Automaton
from peanobench.data import Space
from peanobench.dot.diagram import Diagram, diagram_of, label_of
from peanobench.dot.graph import read_graph
from peanobench.dot.notation import INTEGER, Notation
from peanobench.errors import BadInput

ACCEPTOR_LABELS = ("0 (reject)", "1 (accept)")


def read_levels(files: Sequence[str]) -> tuple[Notation, list[Automaton]]:
    """The minimal automaton of each file, without a sink."""
    if len(files) > limits.MAX_DEPTH:
        raise BadInput(f"{len(files)} files are more than the limit of {limits.MAX_DEPTH} levels")
    graphs, states = [], 0
    for file in files:
        graphs.append(read_graph(file))
        if (states := states + len(graphs[-1].nodes)) > limits.MAX_DOT_STATES:
            raise BadInput(
                f"with {file}, the levels pass the limit of {limits.MAX_DOT_STATES:,} states in all"
            )
    labels = {label_of(edge) for graph in graphs for edge in graph.edges}
    diagrams = [diagram_of(file, graph, labels) for file, graph in zip(files, graphs, strict=True)]
    if len(files) < 2:
        raise BadInput(f"too few levels: {files[0]} alone shows no step; give at least two files")
    notation = _notation(diagrams, _alphabet(diagrams))
    automata = [minimise(_table(diagram, notation)) for diagram in diagrams]
    for (before, lower), (file, upper) in pairwise(zip(files, automata, strict=True)):
        if len(upper) < len(lower):
            raise BadInput(
                f"the levels are out of order: {file} has fewer states than {before}, which comes "
                f"before it ({len(upper)} against {len(lower)}, once minimised)"
            )
        if equivalent(lower, upper):
            raise BadInput(f"the levels are out of order: {file} repeats {before}")
    return notation, automata


def _alphabet(diagrams: list[Diagram]) -> tuple[str, ...]:
    first, *later = diagrams
    # Without a sink, level 1 may be too small to use every symbol.
    if len(later) > 1 and first.symbols < later[0].symbols and not first.is_complete():
        diagrams = later
    usual = Counter(frozenset(each.symbols) for each in diagrams).most_common(1)[0][0]
    model = next(each for each in diagrams if each.symbols == usual)
    for diagram in diagrams:
        for has, lacks in (diagram, model), (model, diagram):
            if extra := has.symbols - lacks.symbols:
                raise BadInput(
                    f"different alphabets: {has.file} has the symbol {min(extra)!r}, "
                    f"and {lacks.file} does not"
                )
    if not 0 < len(usual) <= limits.MAX_DOT_SYMBOLS:
        raise BadInput(
            f"{model.file} has {len(usual):,} symbols; it needs from 1 to {limits.MAX_DOT_SYMBOLS}"
        )
    return tuple(sorted(usual))


def _notation(diagrams: list[Diagram], symbols: tuple[str, ...]) -> Notation:
    acceptor = next((each for each in diagrams if each.accepting), None)
    moore = next((each for each in diagrams if each.outputs), None)
    if acceptor and moore:
        raise BadInput(f"{acceptor.file} is an acceptor, but {moore.file} is a Moore machine")
    if acceptor:
        return Notation(Space("word", symbols, ACCEPTOR_LABELS))
    if not moore:
        raise BadInput(
            f"{diagrams[-1].file} has no accepting state (shape=doublecircle) and no outputs on "
            'its states (label="s0|output"); Mealy machines are not supported'
        )
    sink = _sink_label(diagrams)
    labels = sorted({label for each in diagrams for label in each.outputs.values()} - {sink})
    numerals = all(map(INTEGER.fullmatch, labels))
    return Notation(Space("positions", symbols, None if numerals else tuple(labels)), sink)


def _sink_label(diagrams: list[Diagram]) -> str | None:
    """An output that only traps have, in every complete machine and in no other."""
    complete = [set(each.outputs.values()) for each in diagrams if each.is_complete()]
    ordinary = {
        label
        for each in diagrams
        for state, label in each.outputs.items()
        if state == each.start or not (each.is_trap(state) and each.is_complete())
    }
    return min(set.intersection(*complete) - ordinary, default=None) if complete else None


def _table(diagram: Diagram, notation: Notation) -> Automaton:
    symbols, per_position = notation.space.symbols, notation.space.form == "positions"

    def step(state: str, symbol: int) -> str | None:
        target = diagram.moves[state].get(symbols[symbol])
        if per_position and target is not None and diagram.is_trap(target):
            return None if diagram.outputs.get(target) in (None, notation.sink) else target
        return target

    def output(state: str) -> int:
        if not per_position:
            return state in diagram.accepting
        if state not in diagram.outputs:
            raise BadInput(f'{diagram.file}: {state!r} has no output, as in label="{state}|0"')
        return notation.output(diagram.outputs[state])

    return explore(diagram.start, step, output, len(symbols), per_position)
