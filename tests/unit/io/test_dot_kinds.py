"""Acceptors, Moore machines and Mealy machines: telling them apart, and noticing damage."""

import re
from itertools import product

import numpy as np
import pytest
from aalpy import MealyMachine, MealyState, bisimilar, load_automaton_from_file
from aalpy import save_automaton_to_file as aalpy_text
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from peanobench import limits
from peanobench.cli.induce import induce_command
from peanobench.data import pad_words
from peanobench.errors import BadInput
from peanobench.io.dot_reader import read_levels
from peanobench.io.dot_writer import Kind, dot_text


def write(folder, texts):
    for level, text in enumerate(texts, start=1):
        (folder / f"{level}.dot").write_text(text, "utf-8")
    return [str(folder / f"{level}.dot") for level in range(1, len(texts) + 1)]


def outputs(notation, automaton, word):
    found = automaton(pad_words([[notation.space.symbols.index(each) for each in word]]))
    return [notation.label(each) for each in found[0, 1:]]


def counter(level, node="s{n}", edge="a", top=""):
    """A chain of `level` transitions. `top` has further attributes for its last state."""
    lines = [f's{n} [label="{node.format(n=n)}" {top * (n == level)}]' for n in range(level + 1)]
    lines += [f's{n - 1} -> s{n} [label="{edge.format(n=n)}"]' for n in range(1, level + 1)]
    return "\n".join(["digraph {", *lines, "__start0 -> s0", "}"])


RINGS = "shape=doublecircle"


@pytest.mark.parametrize(
    ("style", "kinds"),
    [
        ({"node": "s{n}|{n}", "top": RINGS}, "acceptor moore"),
        ({"node": r"s{n}\n{n}", "top": "peripheries=2"}, "acceptor moore"),
        ({"edge": "a/{n}", "top": RINGS}, "acceptor mealy"),
        ({"edge": "a/{n}", "node": "s{n}|x"}, "moore mealy"),
    ],
)
def test_marks_of_two_kinds_are_refused_until_one_is_chosen(style, kinds, tmp_path):
    files = write(tmp_path, [counter(level, **style) for level in (1, 2, 3)])
    first, second = kinds.split()
    with pytest.raises(BadInput, match=rf"(?s)\.dot, line .*--kind {first} or --kind {second}"):
        read_levels(files)
    notation, levels = read_levels(files, Kind(second))
    assert outputs(notation, levels[2], "aaaa") == ["1", "2", "3", "?"]


@pytest.mark.parametrize("odd", [0, 1, 2])
@pytest.mark.parametrize(("usual", "other"), [(0, 1), (0, 2), (1, 0), (1, 2), (2, 0), (2, 1)])
def test_a_level_of_another_kind_is_named(usual, other, odd, tmp_path):
    styles = [{"top": RINGS}, {"node": "s{n}|{n}"}, {"edge": "a/{n}"}]
    texts = [counter(n + 1, **styles[other if n == odd else usual]) for n in range(3)]
    with pytest.raises(BadInput, match=rf"mixed.*{odd + 1}\.dot, line"):
        read_levels(write(tmp_path, texts))


@pytest.mark.parametrize(
    "edit",
    [
        lambda text: text.replace('"s0"', r'"s0\nstart"'),
        lambda text: re.sub(r'"s(\d)"', r"<q<sub>\1</sub>>", text),
        lambda text: re.sub(r'" ]', '|no"]', text).replace('" shape', '|yes" shape'),
        lambda text: text.replace('"a"', '"<b>"').replace("}", 's1 -> s0 [label="</b>"] }'),
    ],
    ids=["a note", "markup", "outputs that agree", "a slash in a symbol"],
)
def test_these_are_still_acceptors(edit, tmp_path):
    notation, levels = read_levels(write(tmp_path, [edit(counter(n, top=RINGS)) for n in (1, 2)]))
    assert (notation.kind, levels[1].outputs.tolist()) == ("acceptor", [0, 0, 1])


@pytest.mark.parametrize(
    ("label", "read"),
    [
        ("a / x y", {"a": "x y"}),
        ("a/Pub(top/ic,1)|z", {"a": "Pub(top/ic,1)|z"}),
        ("a, b/0", {"a": "0", "b": "0"}),
        ("a/0, b/1", {"a": "0", "b": "1"}),
        (r"b/0\na/1", {"a": "1", "b": "0"}),
        ("a/0, c/1", "one transition or several"),
        ("a, c/0, b/1", "one transition or several"),
        ("a/0, a/1", "outputs both '0' and '1'"),
        ("a", "no transition of a Mealy machine"),
    ],
)
def test_the_labels_of_a_mealy_machine(label, read, tmp_path):
    edge = f's0 -> s1 [label="{label}"] s1 -> s0 [label="b/0"]'
    texts = [counter(n, edge="a/0").replace('s0 -> s1 [label="a/0"]', edge) for n in (2, 3)]
    if isinstance(read, str):
        with pytest.raises(BadInput, match=rf"1\.dot, line 5: .*{read}"):
            read_levels(write(tmp_path, texts))
    else:
        notation, (first, _) = read_levels(write(tmp_path, texts))
        assert {each: outputs(notation, first, each)[0] for each in read} == read


def test_the_limit_on_states_holds_for_a_mealy_machine_once_its_states_are_split(
    tmp_path, monkeypatch
):
    monkeypatch.setattr(limits, "MAX_DOT_STATES", 8)
    loops = " ".join(f's0 -> s0 [label="{n}/{n}"]' for n in range(5))
    with pytest.raises(BadInput, match="limit of 8 states in all, where"):
        read_levels(
            write(tmp_path, [counter(n, edge="a/0").replace("}", loops + "}") for n in (1, 2)])
        )


# Each gives the next state and the output, from a state, a symbol and the level.


def buffer(held, symbol, size):
    if symbol == "b":
        return (held - 1, "ok") if held else (held, "empty")
    return (held + 1, "ok") if held < size else (held, "full")


def gauge(held, symbol, size):
    held, said = buffer(held, symbol, size)
    return held, held if said == "ok" else said


def fuse(held, symbol, size):
    return (
        (-1, "blown")
        if held < 0 or buffer(held, symbol, size)[1] != "ok"
        else gauge(held, symbol, size)
    )


def carry(digit, symbol, top):
    total = digit + 1 if symbol == "a" else 0
    return total % (top + 1), total // (top + 1)


def in_aalpy(step, level):
    queue, states = [0], {0: MealyState("q0")}
    for each in queue:
        for symbol in "ab":
            target, states[each].output_fun[symbol] = step(each, symbol, level)
            if target not in states:
                states[target] = MealyState(f"q{len(states)}")
                queue.append(target)
            states[each].transitions[symbol] = states[target]
    return MealyMachine(states[0], list(states.values()))


@pytest.mark.parametrize(
    ("step", "slash"), [(buffer, "/"), (buffer, " / "), (gauge, "/"), (fuse, "/"), (carry, "/")]
)
def test_induce_writes_the_mealy_machine_that_aalpy_expects(step, slash, tmp_path, capsys):
    texts = [aalpy_text(in_aalpy(step, level), file_type="string") for level in (1, 2, 3, 4, 7)]
    *files, truth = write(tmp_path, [text.replace("/", slash) for text in texts])
    induce_command([*files, "--to", "7", "--out", str(tmp_path / "made.dot")])
    made, true = (
        load_automaton_from_file(each, "mealy") for each in (tmp_path / "made.dot", truth)
    )
    assert (bisimilar(made, true), len(made.states)) == (True, len(true.states))
    told = capsys.readouterr().out.splitlines()
    assert told[0] == 'Each level is a Mealy machine, with the symbols "a", "b".'
    assert "verdict: checked" in told


# Random machines. Level n is a ring of n + 1 states on "a", and "b" leads anywhere.


@st.composite
def machines(draw, kind):
    """The lines of three levels, and for each the next state and output by state and symbol."""
    levels, tables = [], []
    for size in 2, 3, 4:
        # Only the last state says "hi", so that no two states are alike.
        said = ["lo"] * (size - 1) + ["hi"]
        lines, table = ["digraph {", "__start0 -> s0"], {}
        for state, output in enumerate(said):
            label = f"s{state}|{output}" if kind == "moore" else f"s{state}"
            shape = "doublecircle" if (kind, output) == ("acceptor", "hi") else "circle"
            lines.append(f's{state} [label="{label}", shape={shape}]')
            for symbol, target in ("a", (state + 1) % size), ("b", draw(st.integers(0, size - 1))):
                own = kind == "mealy" and symbol == "b" and draw(st.booleans())
                table[state, symbol] = target, "lo" if own else said[target]
                label = f"{symbol}/{table[state, symbol][1]}" if kind == "mealy" else symbol
                lines.append(f's{state} -> s{target} [label="{label}"]')
        levels.append([*lines, "}"])
        tables.append(table)
    return levels, tables


# Slips that leave a valid machine, such as one output for another, are past any reader.
DAMAGE = [
    ('label="', "label="),
    ('"]', "]"),
    ("label=", "lable="),
    ("label=", "label "),
    ("shape=", "Shape="),
    ("=doublecircle", "=doublcircle"),
    ("=doublecircle", "=circle, peripheries=two"),
    ("]", ""),
    ("]", "]}"),
    ('label="[^"]*"', 'label=""'),
    ('label="', 'label=" '),
    ('label="', 'label="x'),
    ('(?<=[a-z0-9])"', 'x"'),
    ('(?<=[a-z0-9])"', '/1"'),
    ('(?<=[a-z0-9])"', '|1"'),
    ("[/|]", ""),
    ("[/|]", ":"),
    ("[/|]", r"\g<0>\g<0>"),
    ("(?<=[/|])..", ""),
]
WORDS = np.array(list(product([0, 1], repeat=5)))


def behaves_as(table, notation, automaton):
    wanted = []
    for word in WORDS.tolist():
        state = 0
        for symbol in word:
            state, output = table[state, "ab"[symbol]]
            wanted.append(output)
    if notation.space.symbols != ("a", "b"):
        return False
    if notation.kind == "acceptor":
        return [["lo", "hi"][each] for each in automaton(WORDS)] == wanted[4::5]
    return list(map(notation.label, automaton(WORDS)[:, 1:].flat)) == wanted


@pytest.mark.parametrize("kind", ["acceptor", "moore", "mealy"])
@settings(max_examples=80, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(data=st.data())
def test_one_damaged_line_gives_the_same_machine_or_is_named(kind, tmp_path, caplog, data):
    levels, tables = data.draw(machines(kind))
    level = data.draw(st.integers(0, 2))
    lines = levels[level]
    edits = [
        (number, damaged)
        for old, new in DAMAGE
        for number, line in enumerate(lines)
        if (damaged := re.sub(old, new, line, count=1)) != line
    ]
    number, lines[number] = data.draw(st.sampled_from(edits))
    caplog.clear()
    try:
        notation, read = read_levels(write(tmp_path, ["\n".join(each) for each in levels]))
    except BadInput as error:
        told = f"{caplog.text} {error}"
    else:
        if notation.kind == kind and all(map(behaves_as, tables, [notation] * 3, read)):
            again = read_levels(write(tmp_path, [dot_text(each, notation) for each in read]))
            assert behaves_as(tables[level], again[0], again[1][level])
            return
        told = caplog.text
    # A missing bracket shows only on the next line.
    lines = f"({number + 1}|{number + 2})" if "not DOT" in told else number + 1
    assert re.search(rf"{level + 1}\.dot(,| is not DOT.*) line {lines}\b", told), told
