"""task=files: levels that are derived, a user's own split, and data sets as they are shipped."""

import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from helpers import SHARED
from peanobench import BadInput, stream
from peanobench.config.catalogue import Catalogue
from peanobench.config.validation import checked_config
from peanobench.tasks.files import Files

pytestmark = pytest.mark.usefixtures("own_folder")


def write(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text, encoding="utf-8")


def table(lengths, **columns):
    """Words of these lengths, with their parity as the label. A column is a function of length."""
    rows = (["a" * n, n % 2, *(cell(n) for cell in columns.values())] for n in lengths)
    return "".join(",".join(map(str, row)) + "\n" for row in [["input", "label", *columns], *rows])


def lengths(task, sampler="sample_unseen", levels=None):
    draw = getattr(task, sampler)
    batches = (draw(level, 999, stream()) for level in levels or range(1, task.last_level + 1))
    return [(batch.inputs >= 0).sum(axis=1).tolist() for batch in batches]


@pytest.mark.parametrize(
    ("columns", "options", "expected"),
    [
        ({}, {}, [[1], [2], [3], [4], [5], [6]]),
        ({}, {"bands": 3}, [[1, 2], [3, 4], [5, 6]]),
        ({}, {"bands": [1, 4]}, [[1], [2, 3, 4], [5, 6]]),
        ({"level": lambda n: 5 + n // 4}, {}, [[1, 2, 3], [4, 5, 6]]),
        ({"level": lambda n: n // 3 * 10}, {}, [[1, 2], [3, 4, 5], [6]]),
        ({"level": lambda n: 3 ** (n // 3)}, {"levels": "level"}, [[1, 2], [3, 4, 5], [6]]),
        ({"level": lambda n: 1}, {"levels": "length", "bands": 2}, [[1, 2, 3], [4, 5, 6]]),
        ({"Rate": lambda n: 1 / n}, {"levels": "rate", "bands": [0.25]}, [[4, 5, 6], [1, 2, 3]]),
        (
            {"tier": lambda n: "low" if n < 3 else "high"},
            {"levels": "tier", "bands": ["low", "high"]},
            [[1, 2], [3, 4, 5, 6]],
        ),
        ({}, {"levels": "own.py:thirds"}, [[3, 6], [1, 4], [2, 5]]),
        ({}, {"levels": "builtins:len", "bands": [5]}, [[1, 2, 3, 4, 5], [6]]),
    ],
)
def test_levels_are_derived(columns, options, expected):
    write({"d.csv": table(range(1, 7), **columns), "own.py": "thirds = lambda w: len(w) % 3"})
    assert lengths(Files("d.csv", **options)) == expected


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({}, r"line 4: this is level 9, .* set task.levels=level"),
        ({"levels": "depth"}, "no column 'depth'; there is 'input'"),
        ({"levels": "own.bad"}, "FILE.py:NAME"),
        ({"levels": "own.py:absent"}, "names no function"),
        ({"levels": "gone.py:f"}, "cannot load"),
        ({"levels": "own.py:bad"}, "line 3: own.py:bad raised ZeroDivisionError"),
        ({"levels": "builtins:str"}, "line 2: builtins:str must return a number"),
        ({"bands": [4, 1]}, "increasing order"),
        ({"bands": [1, 2]}, "ends at 2 has no rows"),
        ({"bands": 1}, "from 2 to"),
        ({"levels": "level", "depth": 3}, "set depth=2"),
        ({"split": "fold"}, "no column 'fold'"),
        ({"held_out": 1}, "below 1"),
    ],
)
def test_bad_options_are_refused(options, cause):
    write({"d.csv": table([1, 2, 3], level=lambda n: n * n)})
    write({"own.py": "bad = lambda word: 1 / (len(word) - 2)"})
    with pytest.raises(BadInput, match=cause):
        Files("d.csv", **options)


@given(st.lists(st.integers(1, 30), min_size=2, unique=True), st.integers(2, 12), st.data())
@settings(max_examples=30)
def test_bands_are_in_order_and_lose_no_row(tmp_path_factory, distinct, bands, data):
    given = [n for n in distinct for _ in range(data.draw(st.sampled_from([1, 1, 2, 40])))]
    (file := tmp_path_factory.mktemp("bands") / "d.csv").write_text(table(given))
    found = lengths(Files(str(file), bands=bands))
    assert len(found) == min(bands, len(distinct))
    assert [n for level in found for n in level] == sorted(given)
    assert sum(len(set(level)) for level in found) == len(distinct)


def test_what_a_function_returns_reaches_the_id_and_its_comments_do_not():
    def record_id(code):
        write({"d.csv": table(range(1, 9)), "own.py": code})
        keys = "task=files", "task.path=d.csv", "task.levels=own.py:f", "depth=1", "method=erm"
        return checked_config(Catalogue().composer(list(keys))).record_id(0)

    first = record_id("f = lambda word: len(word) // 3")
    assert record_id("f = lambda word: len(word) // 3  # A note.") == first
    assert record_id("f = lambda word: len(word) // 4") != first


# A user's own split.

TRAINED, TESTED = [1, 2, 3, 5, 6], [4, 7, 8, 9]


def flare(folder, sizes):
    return {
        f"{folder}/main.tok": "".join(" ".join("a" * n) + "\n" for n in sizes),
        f"{folder}/labels.txt": "".join(f"{n % 2}\n" for n in sizes),
    }


def pairs(sizes):
    return "".join(json.dumps([["a"] * n, n % 2]) + "\n" for n in sizes)


def split_of(n):
    return "Train" if n in TRAINED else "test"


BANDS = {"bands": [4, 7]}
SPLITS = {
    "a column": ({"d": table(range(1, 10), split=split_of)}, BANDS),
    "a named column": ({"d": table(range(1, 10), fold=split_of)}, BANDS | {"split": "fold"}),
    "two paths": ({"d": table(TRAINED), "e": pairs(TESTED)}, BANDS | {"test_path": "e"}),
    "two files": ({"d/train.txt": pairs(TRAINED), "d/ood_test.txt": pairs(TESTED)}, BANDS),
    "validation where there is no test": (
        {"d/train.csv": table(TRAINED), "d/val.csv": table([4, 6]), "d/test.csv": table([7, 8, 9])},
        BANDS,
    ),
    "FLaRe": (flare("d", TRAINED) | flare("d/datasets/test", TESTED), BANDS),
    "folders and names": (
        {
            "d/train/level-1.csv": table([1, 2, 3]),
            "d/train/level-2.csv": table([5, 6]),
            "d/level-1-test.csv": table([4]),
            "d/test/2.csv": table([7]),
            "d/test/3.csv": table([8, 9]),
        },
        {},
    ),
}


@pytest.mark.parametrize("name", SPLITS)
def test_a_users_own_split_is_kept(name):
    files, options = SPLITS[name]
    write(files)
    task = Files("d", depth=2, **options)
    assert lengths(task, "sample", [1, 2]) == [[1, 2, 3], [5, 6]]
    assert lengths(task, "sample_test") == lengths(task) == [[4], [7], [8, 9]]
    with pytest.raises(BadInput, match="level 3 of d has only test rows; set depth=2"):
        Files("d", depth=3, **options)


def test_moving_a_row_to_the_other_part_changes_the_version():
    def version(tested):
        write({"d": table(range(1, 10), split=lambda n: "test" if n in tested else "train")})
        return Files("d", **BANDS).version

    assert version([4, 9]) != version([3, 9])


def test_a_split_column_beside_levels_is_used_only_when_asked_for():
    write({"d": table(range(1, 8), level=lambda n: 1 + n // 5, split=split_of)})
    write({"plain": table(range(1, 8), level=lambda n: 1 + n // 5)})
    assert Files("d").version == Files("plain").version
    assert "task.split=split" in Files("d").describe()
    assert lengths(Files("d", split="split")) == [[4], [7]]


def test_a_flare_folder_trains_on_all_its_training_rows_at_the_default_depth():
    files = flare("d", range(8)) | flare("d/datasets/test", range(0, 16, 2))
    write(files | flare("d/datasets/validation-short", [1, 3]) | {"d/num-edits.txt": ""})
    task = Files("d", depth=4)
    assert lengths(task, "sample", [1, 2, 3, 4]) == [[0, 1], [2, 3], [4, 5], [6, 7]]
    assert lengths(task) == [[n] for n in range(0, 16, 2)]
    for text in (
        "2 validation rows left out",
        "not read, in d: num-edits.txt",
        "1 repeat a training",
    ):
        assert text in task.describe()


def test_files_that_are_not_read_are_named_and_two_training_sets_are_refused():
    write({"d/level-1.csv": table([1]), "d/level-2.csv": table([2]), "d/level-3.cvs": table([3])})
    assert "warning: not read, in d: level-3.cvs" in Files("d").describe()
    write({"e/1.train.dat": table([1]), "e/2.train.dat": table([2])})
    with pytest.raises(BadInput, match=r"both training data.*task.test_path="):
        Files("e")


# FlexFringe, and JSON rows.


def test_flexfringe_attributes_and_words_without_a_label():
    write({"plain.dat": "3 2\n1 2 up dn\n0 1 dn\n0 0\n"})
    write({"rich.dat": "4:d/id 2:f/t\n1 2:7 up:0.5 dn:1.5\n0 1:8 dn:2\n0 0:9\n-1 1:3 up:4\n"})
    rich = Files("rich.dat")
    assert (rich.space.symbols, rich.version) == (("dn", "up"), Files("plain.dat").version)
    assert "attributes, which follow ':', are not read" in rich.describe()
    assert "line 5: 1 row left out" in rich.describe()
    write({"signs.dat": "2 3\n1 2 / a:b\n-1 1 c/d\n"})
    signs = Files("signs.dat").space
    assert (signs.symbols, signs.labels) == (("/", "a:b", "c/d"), ("-1", "1"))


def test_flexfringe_outputs_are_labels_for_positions():
    write({"d.dat": "2 2\n1 2 a/on a/off\n1 3 b/off a/on b/on\n"})
    task = Files("d.dat")
    assert (task.space.symbols, task.space.labels) == (("a", "b"), ("off", "on"))
    assert task.sample_unseen(2, 9, stream()).targets.tolist() == [[-1, 0, 1, 1]]


@pytest.mark.parametrize(
    ("answer", "form"),
    [
        (lambda n: n % 2, "word"),
        (lambda n: [1] * n, "positions"),
        (lambda n: [1] * 3 * n, "seq2seq"),
    ],
)
def test_json_pairs_on_lines_or_in_one_array(answer, form):
    rows = [[["x"] * n, answer(n)] for n in (1, 2, 3)]
    texts = "\n".join(map(json.dumps, rows)), json.dumps(rows), json.dumps(rows, indent=1)
    write({str(number): text for number, text in enumerate(texts)})
    ((read_as, _),) = {(task.space.form, task.version) for task in map(Files, "012")}
    assert read_as == form


@pytest.mark.skipif(not SHARED.is_dir(), reason="needs outside data")
@pytest.mark.parametrize("name", ["balanced_1.txt", "tomita3.txt"])
def test_outside_files_without_levels_are_read_whole(name):
    file = SHARED / "data/brackets" / name
    task = Files(str(file), depth=4)
    rows = sum(len(task.sample_unseen(level, 10**6, stream())) for level in range(1, 9))
    assert rows == len(file.read_text().splitlines())


# The rows that are held out.


def starts(symbols):
    rows = (
        {"input": start + "x" * n, "label": [0] * (n + 1), "level": n}
        for n in (1, 2, 3)
        for start in symbols
    )
    return "\n".join(map(json.dumps, rows))


def test_training_keeps_every_symbol_and_the_id_says_so():
    write({"d": starts("pqr")})
    task = Files("d", depth=2)
    assert lengths(task, "sample", [1, 2]) == [[2] * 3, [3] * 3]
    assert task.version != Files("d", held_out=0).version


@given(st.sets(st.text("aaaaabbbbbcde", min_size=2, max_size=6), min_size=4, max_size=30))
@settings(max_examples=30)
def test_no_symbol_or_class_is_only_in_the_held_out_rows(tmp_path_factory, words):
    rows = (
        f"{w},{' '.join(w[:-1].upper())} end{w[-1]},{n}\n" for w in sorted(words) for n in (1, 2)
    )
    (file := tmp_path_factory.mktemp("held") / "d").write_text(
        "input,label,level\n" + "".join(rows)
    )
    task = Files(str(file), held_out=0.5)
    trained, whole = task.sample(1, 99, stream()), task.sample_unseen(1, 99, stream())
    assert {*trained.inputs.flat, -1} == {*whole.inputs.flat, -1}
    assert {*trained.targets.flat} == {*whole.targets.flat}


def test_held_out_sets_the_share():
    write({"d": table(range(1, 201), level=lambda n: 1 + (n > 100))})
    trained = (len(Files("d", held_out=share).sample(1, 999, stream())) for share in (0, 0.1, 0.3))
    assert list(trained) == [100, 90, 70]
