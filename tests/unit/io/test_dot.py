import re

import numpy as np
import pytest
from aalpy import load_automaton_from_file, save_automaton_to_file
from hypothesis import given
from hypothesis import strategies as st
from pygraphviz import AGraph

from helpers import all_words, dyck
from peanobench import Space, limits
from peanobench.automata.algorithms import equivalent
from peanobench.errors import BadInput
from peanobench.io.dot_reader import read_levels
from peanobench.io.dot_writer import Notation, dot_text

BRACKETS = Notation(Space("word", ("(", ")"), ("0", "1")))
START = "__start0 -> s0;"
PLAIN = """digraph level2 {
s0 [label="s0", shape=doublecircle];
s0 -> s1 [label="("];
s1 -> s2 [label="("];
s2 -> s1 [label=")"];
s1 -> s0 [label=")"];
__start0 -> s0;
}
"""
SPELLINGS = {
    "CRLF": PLAIN.replace("\n", "\r\n"),
    "byte-order mark": "\ufeff" + PLAIN,
    "one line": PLAIN.replace("\n", " "),
    "comments": '# made by hand\n/* s0 -> s9 [label="x"] */\n' + PLAIN.replace(";\n", " // -> \n"),
    "quoted names": re.sub(r'(?<!")(s\d)', r'"état \1, -> "', PLAIN),
    "numbers as names": re.sub(r"s(\d)", r"\1", PLAIN),
    "names that Graphviz drops": re.sub(r'(?<!")s(\d)', r'"%\1"', PLAIN),
    "capitals": PLAIN.replace("digraph", "DiGraph"),
    "nameless start": PLAIN.replace(START, '"" [shape=none]; "" -> s0'),
    "labelled start": PLAIN.replace(START, "go [shape=point]; go -> s0 [label=start]"),
    "peripheries": PLAIN.replace("shape=doublecircle", "peripheries=2"),
    "padded labels": PLAIN.replace('"("', '" ( "'),
    "HTML labels": PLAIN.replace('"("', "<(>"),
    "repeated edge": PLAIN.replace(START, START + 's0 -> s1 [label="("]'),
    "layout edge": PLAIN.replace(START, START + "s0 -> s2 [style=invis]"),
    "unreachable": PLAIN.replace(START, START + 'legend; s7 -> s0 [label="("]'),
    "sink, with a list": PLAIN.replace(START, START + 's0 -> x [label=")"]; x -> x [label="(, )"]'),
    "strict": "strict " + PLAIN,
    "defaults and chains": """digraph { rankdir=LR
        node [shape=doublecircle]; a; node [shape=circle]
        start -> a; edge [label="("]; a -> b:n -> c
        subgraph cluster { edge [label=")"] c -> b -> a }}""",
    "not minimal": PLAIN.replace(
        's1 -> s0 [label=")"]', 's1 -> t [label=")"]; t -> s1 [label="("]; t [shape=doublecircle]'
    ),
}


def read(folder, *texts):
    files = [folder / f"level-{level}.dot" for level in range(1, len(texts) + 1)]
    for file, text in zip(files, texts, strict=True):
        file.write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_levels(list(map(str, files)))


def chain(level, output=str, label="s{}|{}", sink=None):
    """A Moore machine that counts "a" up to `level`."""
    lines = [f's{n} [label="{label.format(n, output(n))}"]' for n in range(level + 1)]
    lines += [f"s{n} -> s{n + 1} [label=a]" for n in range(level)]
    if sink:
        lines += [f'x [label="{sink}"]', f"s{level} -> x -> x [label=a]"]
    return "\n".join(["digraph {", *lines, START, "}"])


@pytest.mark.parametrize("text", [PLAIN, *SPELLINGS.values()], ids=["plain", *SPELLINGS])
def test_however_it_is_spelled_it_is_the_same_automaton(text, tmp_path):
    notation, (_, second) = read(tmp_path, dot_text(dyck(1), BRACKETS), text)
    assert notation.space.symbols == ("(", ")")
    assert (second.transitions.tolist(), second.outputs.tolist()) == (
        [[1, -1], [2, 0], [-1, 1]],
        [1, 0, 0],
    )


def test_a_strict_graph_keeps_both_edges_between_two_states(tmp_path):
    def text(level):
        edges = [f"{n} -> {n + 1} [label={s}]" for n in range(level) for s in "ab"]
        return f"strict digraph {{ i -> 0; {level} [shape=doublecircle]; {' '.join(edges)} }}"

    assert read(tmp_path, text(1), text(2))[1][0].transitions.tolist() == [[1, 1], [-1, -1]]


@pytest.mark.parametrize("label", ["s{}|{}", "{{ s{} | {} }}", "s{} / {}", r"s{}\n{}"])
@pytest.mark.parametrize("sink", [None, "dead", "?", "-1"])
def test_moore_machines_are_read_with_or_without_a_sink(label, sink, tmp_path):
    sink = label.format(9, sink) if sink in ("?", "-1") else sink
    notation, levels = read(tmp_path, *(chain(n, label=label, sink=sink) for n in (1, 2)))
    assert notation.space.labels is None
    assert [notation.label(output) for output in levels[1](np.array([[0, 0, 0]]))[0]] == [*"012?"]


def test_a_moore_machine_is_written_with_the_sink_and_outputs_that_it_had(tmp_path):
    notation, levels = read(tmp_path, *(chain(n, lambda n: -n, sink="x|err") for n in (1, 2)))
    (tmp_path / "out.dot").write_text(dot_text(levels[1], notation))
    theirs = load_automaton_from_file(tmp_path / "out.dot", "moore")
    assert theirs.execute_sequence(theirs.initial_state, "aaaa") == ["-1", "-2", "err", "err"]


def test_aalpy_reads_ours_and_we_read_aalpys(tmp_path):
    texts = []
    for level in 2, 3:
        (tmp_path / "ours.dot").write_text(dot_text(dyck(level), BRACKETS))
        theirs = load_automaton_from_file(tmp_path / "ours.dot", "dfa")
        assert theirs.is_input_complete()
        for word in all_words(2, 8)[1:]:
            symbols = ["()"[symbol] for symbol in word if symbol >= 0]
            accepted = theirs.execute_sequence(theirs.initial_state, symbols)[-1]
            assert accepted == dyck(level)(word[None])[0]
        texts.append(save_automaton_to_file(theirs, file_type="string"))
    assert equivalent(read(tmp_path, *texts)[1][1], dyck(3))


awkward = st.text('"\\|<>/{}[];=#-é', min_size=1, max_size=4)


@given(st.lists(awkward, min_size=2, max_size=2, unique=True))
def test_awkward_symbols_survive_a_round_trip(tmp_path_factory, pair):
    folder = tmp_path_factory.mktemp("dot")
    quoted = ['"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"' for text in pair]
    first = "digraph { i -> 0; 0 [shape=doublecircle]; 0 -> 1 [label=@]; 1 -> 0 [label=$] }"
    texts = [
        text.replace("@", quoted[0]).replace("$", quoted[1])
        for text in (first, PLAIN.replace('"("', "@").replace('")"', "$"))
    ]
    notation, levels = read(folder, *texts)
    written = [dot_text(level, notation) for level in levels]
    assert all(f"[label={label}]" in written[1] for label in quoted)
    again, same = read(folder, *written)
    assert again == notation
    assert equivalent(same[1], levels[1])


def test_graphviz_draws_awkward_outputs_and_symbols(tmp_path):
    outputs = [r"\|", r"\<", r"\"", r"\\"]
    texts = [chain(n, outputs.__getitem__).replace("label=a", r'label="\"\\|<>/"') for n in (2, 3)]
    notation, levels = read(tmp_path, *texts)
    drawing = AGraph(string=dot_text(levels[1], notation)).draw(format="svg", prog="dot").decode()
    shown = set(re.findall(r">([^<>]*)</text>", drawing))
    assert shown >= {"|", "&lt;", "&quot;", "\\", "&quot;\\|&lt;&gt;/"}


def test_level_1_without_a_sink_may_lack_a_symbol(tmp_path):
    def text(level):
        edges = [f"{n} -> {n + 1} [label=up]" for n in range(level)]
        edges += [f"{n} -> {n - 2} [label=drop]" for n in range(2, level + 1)]
        return f"digraph {{ i -> 0; 0 [shape=doublecircle]; {' '.join(edges)} }}"

    assert read(tmp_path, text(1), text(2), text(3))[0].space.symbols == ("drop", "up")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "not DOT"),
        ("input,label\n(),1\n", "not DOT: syntax error in line 1"),
        (PLAIN.replace('s2 -> s1 [label=")"]', "s2 -> s1 [label=)]"), "line 5"),
        (PLAIN[:60], "not DOT"),
        (PLAIN.encode("utf-16"), "UTF-8"),
        (PLAIN.replace("digraph", "graph").replace("->", "--"), "undirected"),
        (PLAIN.replace(START, ""), "no start state"),
        (PLAIN.replace(START, START + "__start0 -> s1"), "both 's0' and 's1' are start"),
        (PLAIN.replace(START, START + 's0 -> s2 [label="("]'), "not deterministic: from 's0'"),
        (PLAIN.replace(START, START + "s0 -> s2"), "'s0' -> 's2' has no label"),
        (PLAIN.replace('")"', "x"), "different alphabets"),
        (PLAIN.replace(START, START + "s0 -> s0 [label=x]"), "has the symbol 'x'"),
        (dot_text(dyck(1), BRACKETS), "repeats"),
        (PLAIN.replace(", shape=doublecircle", ""), "out of order"),
        (PLAIN.replace('"s0", shape=doublecircle', '"s0|1"'), "is a Moore machine"),
    ],
)
def test_a_bad_file_is_named_with_its_fault(text, cause, tmp_path, capfd):
    with pytest.raises(BadInput, match=re.escape(cause)) as error:
        read(tmp_path, dot_text(dyck(1), BRACKETS), text)
    assert "level-2.dot" in str(error.value)
    assert capfd.readouterr() == ("", "")


def test_machines_with_nothing_to_say_are_refused(tmp_path):
    with pytest.raises(BadInput, match="no accepting state"):
        read(tmp_path, *(chain(level, label="q{}{}") for level in (1, 2)))
    with pytest.raises(BadInput, match="'s1' has no output"):
        read(tmp_path, chain(1), chain(2).replace("s1|1", "s1"))


@pytest.mark.parametrize(
    ("limit", "value"),
    [
        ("MAX_DOT_CHARACTERS", 99),
        ("MAX_DOT_EDGES", 4),
        ("MAX_DOT_STATES", 7),
        ("MAX_DOT_SYMBOLS", 1),
    ],
)
def test_input_past_a_limit_is_refused(limit, value, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, limit, value)
    with pytest.raises(BadInput, match=rf"level-\d\.dot.* {value}\b"):
        read(tmp_path, dot_text(dyck(1), BRACKETS), PLAIN)
