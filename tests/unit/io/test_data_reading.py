"""task=files: lists, marks and odd cells, and what a run says that it read."""

import csv
import io
import json
import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from peanobench import BadInput, stream
from peanobench.tasks.files import Files


def table(rows, header=("input", "label", "level"), **dialect):
    text = io.StringIO()
    csv.writer(text, lineterminator="\n", **dialect).writerows([header, *rows])
    return text.getvalue()


def objects(rows):
    names = "input", "label", "level"
    return "".join(json.dumps(dict(zip(names, row, strict=True))) + "\n" for row in rows)


@pytest.fixture
def read(tmp_path):
    def reading(text, **options):
        (tmp_path / "data").write_text(text, encoding="utf-8")
        return Files(str(tmp_path / "data"), **options)

    return reading


def warnings(task):
    return [line for line in task.describe().splitlines() if line.startswith("warning: ")]


def targets(task, level):
    return task.sample_unseen(level, 100, stream()).targets.tolist()


# Lists.

NUMBERS = [([0, 10], 1, 1), ([10], 0, 1), ([], 0, 1), ([10, 0] * 20, 1, 2), ([0, 0], 0, 2)]
PRINTERS = {
    "list": str,
    "compact": lambda word: json.dumps(word, separators=",:"),
    "tuple": lambda word: str(tuple(word)),
    "strings": lambda word: str(list(map(str, word))),
    "NumPy's str": lambda word: str(np.array(word)),
    "NumPy's repr": lambda word: repr(np.array(word, dtype=np.int16)),
    "NumPy's floats": lambda word: str(np.array(word, dtype=float)),
    "NumPy's strings": lambda word: repr(np.array(word, dtype=str)),
    "NumPy's scalars": lambda word: str(list(np.array(word))),
    "scalar strings": lambda word: str(list(np.array(word, dtype=str))),
    "tensor": lambda word: f"tensor({word}, device='cuda:0')",
}


@pytest.mark.parametrize("name", PRINTERS)
def test_a_printed_list_is_a_list(name, read):
    show = PRINTERS[name]
    task = read(table((show(word), label, level) for word, label, level in NUMBERS))
    assert task.space.symbols == ("0", "10")
    assert task.version == read(objects(NUMBERS)).version
    echoes = [(word, word, level) for word, _, level in NUMBERS if word]
    printed = table((show(word), show(word), level) for word, _, level in echoes)
    assert read(printed).version == read(objects(echoes)).version


def test_brackets_and_commas_are_symbols_in_quotes_and_in_words(read):
    quoted = [(["[", ",", "'"], 1, 1), ([")", "]"], 0, 1), (["(", "\\"], 0, 2)]
    for show in str, lambda word: str(list(np.array(word))):
        printed = table((show(word), label, level) for word, label, level in quoted)
        assert read(printed).version == read(objects(quoted)).version
    for words in ["[]", "[][]", "[[]]", "[()]"], ["[a]", "[]", "()", "[aa]"], ["[ 1 1 ]", "[ 1 ]"]:
        task = read(table((word, 1, level) for word in words for level in (1, 2)))
        assert "[" in task.space.symbols


@pytest.mark.parametrize(
    ("cell", "cause"),
    [
        (str(np.zeros(2000, int)), "cut short"),
        (repr(np.zeros(2000, int)), "cut short"),
        ("[0, 10, 0, 1...", "cut short"),
        ("[0, 10", "is not a list"),
        ("['a b']", "holds a space"),
    ],
)
def test_a_damaged_list_is_named(cell, cause, read):
    with pytest.raises(BadInput, match=f"line 7: .*{cause}"):
        read(table([*NUMBERS, (cell, 1, 2)]))


# Marks.


def counts(mark):
    return [("s" + "x" * n, [mark, *range(1, n + 1)], n) for n in (1, 2, 3)]


@pytest.mark.parametrize("mark", ["?", -1, "-1", -1.0, -100, None, float("nan"), "NA", "_"])
def test_a_mark_is_not_scored(mark, read):
    rows = counts(mark)
    spaced = [(word, " ".join(map(str, labels)), level) for word, labels, level in rows]
    for text in objects(rows), table(rows), table(spaced):
        task = read(text)
        assert (task.space.labels, targets(task, 3)) == (None, [[-1, -1, 1, 2, 3]])
        assert "not scored: " in task.describe()


def test_minus_one_is_a_class_where_it_is_a_sign(read):
    two = read(table([("a", 1, 1), ("b", -1, 1), ("aa", 1, 2), ("bb", -1, 2)]))
    assert (two.space.labels, targets(two, 2), warnings(two)) == (("-1", "1"), [1, 0], [])
    signs = objects([("ud", [1, 0], 1), ("du", [-1, 0], 1), ("udd", [1, 0, -1], 2)])
    assert read(signs).space.labels == ("-1", "0", "1")
    assert re.search(r"line 2: -1 is read as a label.*task.labels=\[0,1\]", read(signs).describe())
    assert targets(read(signs, labels=[0, 1]), 2) == [[-1, 1, 0, -1]]
    heights = objects([("dd", [-1, -2], 1), ("uu", [1, 2], 2)])
    assert read(heights).space.labels == ("-2", "-1", "1", "2")
    assert read(objects(counts(-1)), labels=[-1, 1, 2, 3]).space.labels == ("-1", "1", "2", "3")


def test_minus_one_is_a_mark_among_two_classes_where_it_goes_with_a_symbol(read):
    task = read(objects([("aa", [1, 0], 1), ("a.a", [1, -1, 0], 2)]))
    assert (task.space.labels, targets(task, 2)) == (("0", "1"), [[-1, 1, -1, 0]])


def test_none_is_a_class_among_names(read):
    task = read(table([("ab", "push none", 1), ("ba", "none push", 2)]))
    assert task.space.labels == ("none", "push")


# Odd cells.

WORDS = [("ab", 1, 1), ("ba", 0, 1), ("aab", 1, 2), ("bba", 0, 2), ("abb", 0, 2)]
NAMED = [(word, ["bad", "good"][label], level) for word, label, level in WORDS]


@pytest.mark.parametrize(
    ("rows", "warning"),
    [
        ([*NAMED, ("bb", "godo", 2)], "the label 'godo' is in no other row."),
        ([*WORDS, ("bb", 2, 2)], "'2' is in no other row, and makes all the labels numerals"),
        ([*WORDS, ("Sum", 1, 2)], "the symbols 'S', 'm', 'u' are in no other row"),
        ([*WORDS, ("b\u200bb", 1, 2)], "the symbol '\\u200b'"),
        ([*WORDS, ("bb", 1, 0)], "the level '0' is in no other row"),
    ],
)
def test_a_rare_cell_is_named_and_can_be_meant(rows, warning, read):
    (said,) = warnings(task := read(table(rows)))
    assert "data, line 7: " in said
    assert warning in said
    meant = read(table(rows), allow_rare=True)
    assert (warnings(meant), meant.version) == ([], task.version)


def test_a_slip_among_0_and_1_is_refused_unless_the_labels_are_stated(read):
    text = table([*WORDS, ("bb", 10, 2)])
    with pytest.raises(BadInput, match=r"line 7: the label 10 .* task.labels=\[0,1,10\]"):
        read(text)
    assert read(text, labels=[0, 1, 10]).space.labels == ("0", "1", "10")
    assert targets(read(text, labels="numerals"), 2) == [1, 0, 10, 0]
    with pytest.raises(BadInput, match=r"line 7: the label '10' is not one of task.labels"):
        read(text, labels=[0, 1])
    assert read(table(NAMED), labels=["good", "bad"]).space.labels == ("good", "bad")


def test_no_row_goes_without_a_word(read):
    lines = table([(*row, "") for row in WORDS], ("input", "label", "level", "note")).splitlines()

    def noted(**notes):
        return "".join(f"{line}{notes.get(f'at{n}', '')}\n" for n, line in enumerate(lines, 1))

    with pytest.raises(BadInput, match=r"line 4: .* a quote is left open"):
        read(noted(at4='"open'))
    assert "line 4: a quoted cell takes in" in read(noted(at4='"open', at5='shut"')).describe()
    two_lines = read(noted(at4='"one,\ntwo"'))
    assert (two_lines.version, warnings(two_lines)) == (read(table(WORDS)).version, [])
    assert "line 1: 1 line above the header" in read("bb,0,1\n" + table(WORDS)).describe()
    assert "line 6: 1 row left out" in read(objects([*WORDS, ("bb", None, 2)])).describe()


def test_the_description_says_what_was_read(read, tmp_path):
    assert read(table(NAMED)).describe().splitlines()[:7] == [
        f"read 5 rows from {tmp_path / 'data'}, as a table",
        "  form: word, with one label for each input",
        "  2 symbols: a b",
        "  2 labels: bad good",
        "  2 levels, by the column 'level':",
        "    level 1: 2 rows",
        "    level 2: 3 rows",
    ]


# Any format, with one cell damaged. A writer takes rows of (symbols, label), which are text.


def _lines(form):
    return lambda rows: "".join(form(word, label) + "\n" for word, label in rows)


def _abbadingo(rows):
    body = _lines(lambda word, label: " ".join([label, str(len(word)), *word]))
    return f"{len(rows)} 2\n{body(rows)}"


def _cells(show, **dialect):
    return lambda rows: table(((show(w), y) for w, y in rows), ("input", "label"), **dialect)


# The writer of each file, and how many lines come before the first row.
FORMATS = {
    "CSV": ({"level-{}.csv": _cells("".join)}, 1),
    "TSV": ({"level-{}.tsv": _cells(" ".join, delimiter="\t")}, 1),
    "lists": ({"level-{}.csv": _cells(str)}, 1),
    "objects": ({"level-{}.jsonl": _lines(lambda w, y: json.dumps({"input": w, "label": y}))}, 0),
    "pairs": ({"level-{}.txt": _lines(lambda *row: json.dumps(row))}, 0),
    "array": ({"level-{}.json": lambda r: "[\n" + ",\n".join(map(json.dumps, r)) + "\n]"}, 1),
    "colons": ({"level-{}.txt": _lines(lambda w, y: f"{''.join(w)}:{y}")}, 0),
    "Abbadingo": ({"level-{}.dat": _abbadingo}, 1),
    "FLaRe": (
        {
            "level-{}/main.tok": _lines(lambda word, _: " ".join(word)),
            "level-{}/labels.txt": _lines(lambda _, label: label),
        },
        0,
    ),
}
JUNK = ["", " ", "7", "11", "-1", "0.5", "NaN", "#REF!", "Total", '"', "'", ",", "[", "...", "x y"]
TAILS = st.lists(st.text("ab", max_size=5), min_size=4, max_size=8, unique=True)


@pytest.mark.parametrize("name", FORMATS)
@given(st.lists(TAILS, min_size=2, max_size=3), st.sampled_from(JUNK), st.data())
@settings(max_examples=25)
def test_one_damaged_cell_changes_nothing_or_is_named(name, tmp_path_factory, tails, junk, data):
    writers, above = FORMATS[name]
    folder = tmp_path_factory.mktemp("damaged")
    levels = [[(list("ab" + w), str(n % 2)) for n, w in enumerate(each)] for each in tails]

    def written():
        for number, rows in enumerate(levels, start=1):
            for pattern, write in writers.items():
                (file := folder / pattern.format(number)).parent.mkdir(exist_ok=True)
                file.unlink(missing_ok=True)
                file.write_text(write(rows))
        return Files(str(folder), held_out=0)

    clean = written()
    assert warnings(clean) == []
    for number, rows in enumerate(levels, start=1):
        batch = clean.sample(number, 100, stream())
        words = (["ab"[each] for each in word if each >= 0] for word in batch.inputs)
        assert list(zip(words, map(str, batch.targets), strict=True)) == sorted(rows)

    level = data.draw(st.integers(0, len(levels) - 1))
    row = data.draw(st.integers(0, len(levels[level]) - 1))
    word, label = levels[level][row]
    levels[level][row] = data.draw(st.sampled_from([([*word, junk], label), (word, junk)]))
    try:
        task = written()
    except BadInput as error:
        said = str(error)
    else:
        said = "\n".join(warnings(task))
        if task.version == clean.version:
            return
    assert re.search(rf"level-{level + 1}\S*, line {above + row + 1}: ", said), said
