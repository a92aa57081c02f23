"""task=files: every way of writing the same data gives the same task, and bad rows are named."""

import csv
import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from helpers import SHARED
from peanobench import BadInput, limits
from peanobench.io import data_formats, data_sources
from peanobench.tasks.files import Files
from peanobench.utils import stream
from split_by_depth import split

LEVELS = {
    1: [("0010", 1), ("", 1), ("NA", 0), ("1", 0)],
    2: [("0110", 1), ("1000", 0), ("00", 1)],
}
ROWS = [(level, word, label) for level, rows in LEVELS.items() for word, label in rows]
CLEAN = "level,input,label\n" + "".join(f"{a},{b},{c}\n" for a, b, c in ROWS)


def lines(form, header="", rows=ROWS):
    return header + "".join(form(*row) + "\n" for row in rows)


def one_file(folder, text, name="data.csv", **options):
    (folder / name).write_bytes(text.encode() if isinstance(text, str) else text)
    return Files(str(folder / name), **options)


def in_folder(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return Files(str(folder))


def as_words(task, level):
    batch, labels = task.sample_unseen(level, 10**6, stream()), task.space.labels
    words = ("".join(task.space.symbols[each] for each in row if each >= 0) for row in batch.inputs)
    targets = batch.targets.reshape(len(batch), -1).tolist()
    answers = ([labels[each] if labels else each for each in row if each >= 0] for row in targets)
    return sorted(zip(words, answers, strict=True))


@pytest.fixture
def clean(tmp_path_factory):
    return one_file(tmp_path_factory.mktemp("clean"), CLEAN)


def test_inputs_stay_as_typed(clean):
    assert (clean.space.form, clean.space.symbols) == ("word", ("0", "1", "A", "N"))
    assert as_words(clean, 1) == [("", ["1"]), ("0010", ["1"]), ("1", ["0"]), ("NA", ["0"])]
    assert clean.last_level == 2


SAME = {
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "capitals": CLEAN.replace("level,input,label", "Level,INPUT,Label"),
    "mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "empty rows": "\n" + CLEAN.replace("\n", "\n\n,,\n"),
    "title": "Words, by level\nsep=,\n\n" + CLEAN,
    "spaces": CLEAN.replace(",", " , "),
    "joined files": CLEAN.replace("2,0110", "level,input,label\n2,0110"),
    "rows reversed": lines("{},{},{}".format, "level,input,label\n", ROWS[::-1]),
    "other columns": lines('x,{2},"{1}",{0},'.format, "note,label,input,level,\n"),
    "1.0": lines("{}.0,{},{}.0".format, "level,input,label\n"),
    "1,0": lines("{};{};{},0".format, "level;input;label\n"),
    "TRUE": lines(lambda a, b, c: f"{a},{b},{str(bool(c)).upper()}", "level,input,label\n"),
    "mixed": lines(lambda a, b, c: f"{a},{b},{[c, bool(c)][a - 1]}", "level,input,label\n"),
    "yes": lines(lambda a, b, c: f"{a},{b},{['No', 'yes'][c]}", "level,input,label\n"),
    "spaced symbols": lines(lambda a, b, c: f"{a},{' '.join(b)},{c}", "level,input,label\n"),
    "JSON": lines(lambda a, b, c: json.dumps({"Input": b, "level": a, "label": bool(c)})),
    "JSON lists": lines(lambda a, b, c: json.dumps({"input": list(b), "level": a, "label": c})),
}


@pytest.mark.parametrize("name", SAME)
def test_one_file_as_people_save_it(name, clean, tmp_path):
    assert one_file(tmp_path, SAME[name]).version == clean.version


def by_level(name, form, header=lambda rows: ""):
    return {name.format(level): lines(form, header(rows), rows) for level, rows in LEVELS.items()}


FOLDERS = {
    "CSV": by_level("Level-{}.CSV", "{},{}".format, lambda _: "input,label\n"),
    "pairs": by_level("level-{}.txt", lambda word, label: f"{word}:{bool(label)}"),
    "Abbadingo": by_level(
        "level_0{}.txt",
        lambda word, label: " ".join([str(label), str(len(word)), *word]),
        lambda rows: f"{len(rows)} 4\n",
    ),
    "FLaRe": by_level("level-{}/main.tok", lambda word, _: " ".join(word))
    | by_level("level-{}/labels.txt", lambda _, label: str(label)),
}


@pytest.mark.parametrize("name", FOLDERS)
def test_a_folder_in_each_format(name, clean, tmp_path):
    assert in_folder(tmp_path, FOLDERS[name] | {"README.md": "notes"}).version == clean.version


@pytest.mark.parametrize(
    ("text", "version"),
    [
        ("input,label,level\nab,1,1\nb,0,1\naabb,1,2\n", "1682133d283fcabd"),
        ("input,label,level\nab,1 2,1\nb,0,1\naabb,1 2 3 3,2\n", "7049b8b280073c26"),
        ("input,output,level\nab,ba,1\nb,b,1\naab,baa,2\n", "95339b32ffce68af"),
    ],
)
def test_data_of_each_form_has_the_version_that_the_first_release_gave_it(text, version, tmp_path):
    assert one_file(tmp_path, text, held_out=0).version == version


@pytest.mark.parametrize(("old", "new"), [("NA,0", "NA,1"), ("0010", "010"), ("2,00,", "1,00,")])
def test_any_change_of_the_data_changes_the_version(old, new, clean, tmp_path):
    assert one_file(tmp_path, CLEAN).version == clean.version
    assert one_file(tmp_path, CLEAN.replace(old, new)).version != clean.version


@pytest.mark.parametrize("labels", ["1 1 2", "112", '"[1, 1, 2]"', "1.0 1.0 2.0", "? 1 1 2"])
def test_a_label_for_each_position(labels, tmp_path):
    def like(*numbers):
        inner = iter(numbers)
        return "".join(str(next(inner)) if each in "12" else each for each in labels)

    text = f"level,input,label\n1,bab,{like(0, 1, 1)}\n1,bba,{like(0, 0, 1)}\n2,aba,{labels}\n"
    task = one_file(tmp_path, text)
    assert (task.space.form, task.space.labels) == ("positions", None)
    assert task.sample_unseen(2, 9, stream()).targets.tolist() == [[-1, 1, 1, 2]]


def test_outputs_and_long_symbols_and_named_classes(tmp_path):
    task = one_file(tmp_path, "level,input,output\n1,go left,010\n1,go,\n2,go left go,NA\n")
    assert (task.space.form, task.space.symbols) == ("seq2seq", ("go", "left"))
    assert as_words(task, 1) == [("go", []), ("goleft", ["0", "1", "0"])]
    named = "level,input,label\n1,abc,Accept\n1,b,reject\n2,abab,accept\n2,bbb,REJECT\n"
    assert one_file(tmp_path, named).space.labels == ("reject", "accept")
    assert one_file(tmp_path, CLEAN, read_as="seq2seq").space.form == "seq2seq"
    accents = (f"level,input,label\n1,{each},1\n2,a,0\n" for each in ("\xe9", "e\u0301"))
    assert len({one_file(tmp_path, text).version for text in accents}) == 1


@given(st.dictionaries(st.text("01NA,;\"'#=é", max_size=6), st.booleans(), min_size=2))
@settings(max_examples=40)
def test_whatever_the_csv_module_writes_is_read_back(tmp_path_factory, words):
    file = tmp_path_factory.mktemp("written") / "data.csv"
    with file.open("w", encoding="utf-8", newline="") as out:
        rows = [(level, *pair) for level in (1, 2) for pair in words.items()]
        csv.writer(out).writerows([("level", "input", "label"), *rows])
    assert as_words(Files(str(file)), 2) == sorted((w, [str(int(v))]) for w, v in words.items())


BAD = [
    (CLEAN + "2,01\n", "data.csv, line 9: the header has 3 cells, and this row has 2"),
    (CLEAN + "2,01,1,1\n", "line 9: the header has 3 cells"),
    (CLEAN + "2,01,\n", "line 9: the label is missing"),
    ("title\n\n" + CLEAN + "2,01,maybe\n", "line 11: the label 'maybe'"),
    (CLEAN + "two,01,1\n", "line 9: the level 'two'"),
    (CLEAN + "22,01,1\n", "line 9: this is level 22, .* set task.levels=level"),
    (CLEAN + '2,"01,1\n2,0,1\n', "line 9: .* a quote is left open"),
    (CLEAN + "2,00 11,1\n", "line 9: '00 11' has long symbols"),
    (CLEAN + "1,NA,TRUE\n", "line 9: conflicting labels: 'NA' has 'TRUE' here, and '0' on line 4"),
    (CLEAN + "4,01,1\n", "no level 3"),
    (CLEAN + f"2,{'0' * 100_001},1\n", "line 9: 100,001 symbols are past the limit"),
    (CLEAN.replace("\n2,", "\n1,"), "only level 1"),
    (CLEAN.replace("label", "class"), "line 1: no column 'label' or 'output'"),
    (CLEAN.replace("input", "word"), "line 1: no column 'input'"),
    (CLEAN.replace("level", "output"), "both 'label' and 'output'"),
    (CLEAN.encode("utf-16"), "not UTF-8"),
    ("level,input,label\n1,ab,0 1\n1,ba,1 1\n2,abb,0 1\n", "line 4: 2 labels for 3 symbols"),
    (SAME["JSON"] + "{oops}\n", "line 8: not a JSON object"),
    (SAME["JSON"] + '{"level": 1, "input": null, "label": 1}\n', "line 8: null is no string"),
    (SAME["JSON"] + '{"level": 1, "input": "0"}\n', "line 8: no column 'label'"),
    ("", "is empty"),
]


@pytest.mark.parametrize(("text", "cause"), BAD, ids=[cause for _, cause in BAD])
def test_a_bad_file_is_refused_with_its_cause(text, cause, tmp_path):
    with pytest.raises(BadInput, match=cause):
        one_file(tmp_path, text)


BAD_FOLDERS = [
    ("pairs", {"level-4.txt": "0:True\n"}, "no level 3"),
    ("pairs", {"level-2.csv": "input,label\n0,1\n"}, "are both level 2"),
    ("pairs", {"level-3.txt": "0:True\n\n01\n"}, "level-3.txt, line 3: '01' is not word:True"),
    ("pairs", {"level-3.csv": "level,input,label\n2,0,1\n"}, "level 2 in the file of level 3"),
    ("pairs", {"level-3.csv": "input,output\n0,1\n"}, "'output' here, but 'label' before"),
    ("Abbadingo", {"level-3.txt": "1 2\n1 2 0\n"}, "line 2: '1 2 0' is not a label, a length"),
    ("Abbadingo", {"level-3.txt": "2 2\n1 1 0\n"}, "announces 2 words, and 1 follow"),
    ("FLaRe", {"level-2/labels.txt": "1\n0\n"}, "main.tok, line 3: the word has no label"),
    ("FLaRe", {"level-3/main.tok": "0\n"}, "cannot read .*labels.txt"),
]


@pytest.mark.parametrize(("name", "changes", "cause"), BAD_FOLDERS)
def test_a_bad_folder_is_refused_with_its_cause(name, changes, cause, tmp_path):
    with pytest.raises(BadInput, match=cause):
        in_folder(tmp_path, FOLDERS[name] | changes)


def test_limits(tmp_path, monkeypatch):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(limits.MAX_DATA_BYTES + 1)
    with pytest.raises(BadInput, match="limit of 500,000,000 bytes"):
        data_sources.find_sources(tmp_path / "huge.csv")
    many = "".join(f"{1 + number % 2},s{number} s0,1\n" for number in range(1001))
    with pytest.raises(BadInput, match="limit of 1,000 symbols"):
        one_file(tmp_path, "level,input,label\n" + many)
    wide = CLEAN + "2,1,0\n" * 2000 + f"2,{'0' * 100_000},1\n"
    with pytest.raises(BadInput, match="line 2009: padded to these 100,000 symbols"):
        one_file(tmp_path, wide)
    monkeypatch.setattr(data_formats, "MAX_DATA_ROWS", 6)
    with pytest.raises(BadInput, match="limit of 6 rows"):
        one_file(tmp_path, CLEAN)


def test_a_training_level_is_split_by_content_and_by_itself_alone(tmp_path):
    rows = [(1, f"{number:b}", number % 2) for number in range(300)] * 2

    def parts(above):
        task = one_file(tmp_path, lines("{},{},{}".format, "level,input,label\n", [*rows, above]))
        return [
            draw(1, 10**6, stream(str(above))).inputs for draw in (task.sample, task.sample_test)
        ]

    training, test = parts((2, "0", 1))
    assert (len(training), len(test)) == (540, 60)
    assert not set(map(bytes, training)) & set(map(bytes, test))
    assert (test >= 0).sum(axis=1).min() > 5
    assert np.array_equal(parts((2, "1111111111111", 0))[0], training)


@pytest.mark.skipif(not SHARED.is_dir(), reason="needs outside data")
def test_the_outside_brackets_are_read_whole(tmp_path):
    source = SHARED / "data/brackets/balanced_1.txt"
    split(source, tmp_path)
    task = Files(str(tmp_path))
    read = [f"{w}:{v == ['1']}" for level in range(1, 6) for w, v in as_words(task, level)]
    assert sorted(read) == sorted(source.read_text().splitlines())
