"""The main job, through the command line, at its real settings."""

import csv
import io
import json
from types import SimpleNamespace

import pytest

from helpers import ROOT, SHARED, assert_refused, export, output, peano, tokens_of
from wandb_files import offline_runs

CONTRACT = {
    *("id", "task", "method", "paradigm", "model", "depth", "seed", "status", "error"),
    *("failed_stage", "steps", "finished_at", "dgr", "risk"),
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("demonstration")


@pytest.fixture(scope="module")
def printed(folder):
    arguments = "task=dyck1", "method=successor", "depth=4", "seed=range(5)"
    return output("run", *arguments, cwd=folder, PYTHONHASHSEED="1")


@pytest.fixture(scope="module")
def records(folder, printed):
    return export(folder)


@pytest.fixture(scope="module")
def demonstration(tmp_path_factory):
    folder = tmp_path_factory.mktemp("alone")
    printed = output("run", cwd=folder, PYTHONHASHSEED="2", OMP_NUM_THREADS="1")
    return SimpleNamespace(folder=folder, printed=printed)


@pytest.fixture
def predict(folder, records, tmp_path):
    def call(content, *options):
        file = tmp_path / "words.txt"
        file.write_bytes(content.encode() if isinstance(content, str) else content)
        return peano("predict", records[0]["id"], file, *options, cwd=folder)

    return call


def deep(depth):
    return "(" * depth + ")" * depth


def lasting(record):
    return {key: value for key, value in record.items() if key not in ("finished_at", "cost")}


def test_the_successor_is_exact_where_its_networks_fail(records):
    assert [record["seed"] for record in records] == list(range(5))
    assert sum(record["dgr"] == 0 and record["exact"]["1000"] for record in records) >= 4
    for record in records:
        assert record.keys() >= CONTRACT
        assert list(record["risk"]) == [str(level) for level in range(1, 53)]
        assert record["stages"]["base_model"]["dgr"] > 0.3
        assert record["steps"] == sum(m["steps"] for m in record["report"]["base_model"].values())


def test_a_person_sees_the_table_the_rule_and_the_store(printed, folder):
    for expected in "base model", "successor", "go to a new state", str(folder / "results"):
        assert expected in printed


def test_erm_fits_its_levels_and_degrades(tmp_path):
    output(
        "run", "method=erm", "model=rnn", "seed=[0,1]", "horizon=12", "logger=none", cwd=tmp_path
    )
    for record in export(tmp_path):
        assert (record["paradigm"], record["failed_stage"]) == ("invariance", None)
        assert max(record["risk"][level] for level in "1234") < 0.01
        assert record["dgr"] > 0.3


def test_without_training_the_edit_rule_fails_and_says_where(tmp_path):
    untrained = "method=successor_edit_rule", "train.max_steps=1"
    shown = output("run", *untrained, "logger=none", cwd=tmp_path)
    (record,) = export(tmp_path)
    assert (record["status"], record["failed_stage"], record["steps"]) == ("ok", "base_model", 4)
    assert record["dgr"] > 0.3
    assert "fell short at base_model" in shown
    assert (
        "fell short at base_model"
        in peano("predict", record["id"], "-", cwd=tmp_path, stdin="()").stderr
    )


def test_the_readme_quotes_what_the_demonstration_prints(demonstration):
    blocks = (each.content for each in tokens_of(ROOT / "README.md"))
    (excerpt,) = [block for block in blocks if "The learned rule:" in block]
    assert set(excerpt.splitlines()) <= set(demonstration.printed.splitlines())


def test_seed_0_is_the_same_alone_and_under_another_hash_seed(records, folder, demonstration):
    (alone,) = export(demonstration.folder)
    assert lasting(alone) == lasting(records[0])
    model = f"results/models/{alone['id']}.npz"
    assert (demonstration.folder / model).read_bytes() == (folder / model).read_bytes()


def test_the_language_model_reaches_level_52_and_owns_up_past_it(tmp_path):
    output("run", "method=successor_lm", "task.test_examples=100", "logger=none", cwd=tmp_path)
    (record,) = export(tmp_path)
    assert (record["dgr"], record["exact"]["52"], record["exact"]["1000"]) == (0, True, False)
    words = f"{deep(52)}\n{deep(53)}\n)(\n"
    assert output("predict", record["id"], "-", cwd=tmp_path, stdin=words) == "1\n?\n0\n"
    past = peano("predict", record["id"], "-", "--level", 53, cwd=tmp_path, stdin="()")
    assert_refused(past, "52 state names")


def test_repeating_the_command_trains_nothing(records, folder):
    result = peano("run", "seed=[3,4]", cwd=folder)
    assert "training" not in result.stderr
    assert records[3]["id"] in result.stdout
    assert export(folder) == records


def test_show_gives_the_record_and_its_command(records, folder):
    shown = output("show", records[3]["id"][:8], cwd=folder)
    assert "peano run task=dyck1 method=successor model=rnn depth=4 seed=3\n" in shown
    for key in records[3]:
        assert f"\n{key}:" in shown


def test_csv_holds_the_same_figures(records, folder):
    rows = list(csv.DictReader(io.StringIO(output("export", "--format", "csv", cwd=folder))))
    assert [(row["id"], float(row["risk_52"]), json.loads(row["config"])) for row in rows] == [
        (record["id"], record["risk"]["52"], record["config"]) for record in records
    ]


def test_predict_grows_as_far_as_each_input_needs(predict):
    words = ["", "()", "( ( ) )", ")(", "(", deep(3000), deep(3000)[:-1], "()" * 50, ""]
    assert predict("\n".join(words) + "\n").stdout.split() == list("111001011")


@pytest.mark.parametrize("level", [2, 1000])
def test_predict_at_a_level_uses_that_levels_model(predict, level):
    assert predict(f"{deep(level)}\n{deep(level + 1)}", "--level", level).stdout == "1\n0\n"


def test_predict_reads_files_as_people_save_them(predict):
    assert predict(b"\xef\xbb\xbf(()) \r\n\r\n\t)(\r\n()").stdout == "1\n1\n0\n1\n"
    assert (predict("").returncode, predict("").stdout) == (0, "")


@pytest.mark.parametrize(
    ("content", "options", "causes"),
    [
        ("()\n(x)\n", [], ["words.txt, line 2", "'x'"]),
        ("(" * 100_001, [], ["line 1", "100,000"]),
        ("\n" * 1_000_001, [], ["1,000,000 lines"]),
        ("()".encode("utf-16"), [], ["UTF-8"]),
        ("()", ["--level", 0], ["--level 0"]),
        ("()", ["--level", 10**9], ["100,000"]),
        ("()", ["--level", "high"], ["--level", "'high'"]),
    ],
    ids=["symbol", "long", "many", "encoding", "level 0", "level too high", "level not a number"],
)
def test_predict_refuses_bad_input(predict, content, options, causes):
    assert_refused(predict(content, *options), *causes)


def test_unknown_ids_and_files_are_refused(records, folder):
    assert_refused(peano("predict", records[0]["id"], "absent.txt", cwd=folder), "absent.txt")
    for record_id in "nosuchid", "../sweeps/x", "*", "":
        assert_refused(peano("show", record_id, cwd=folder), f"no record {record_id!r}")


@pytest.mark.skipif(not SHARED.exists(), reason="needs the outside data")
def test_predict_agrees_with_every_outside_label(predict):
    lines = (SHARED / "data/brackets/balanced_1.txt").read_text().splitlines()
    words, labels = zip(*(line.split(":") for line in lines), strict=True)
    brackets = "".join(c for c in "\n".join(words) + "\n" if c in "()\n")
    assert predict(brackets).stdout.split() == [str(int(label == "True")) for label in labels]


def test_each_record_has_one_offline_wandb_run(records, folder):
    seeds = []
    for run in offline_runs(folder):
        config, summary, rows = run.config, run.summary, run.rows
        record = records[config["seed"]]
        seeds.append(config["seed"])
        assert config["train"] == record["config"]["train"]
        assert (summary["id"], summary["dgr"]) == (record["id"], record["dgr"])
        by_level = {str(row["level"]): row for row in rows if "level" in row}
        assert {level: row["risk"] for level, row in by_level.items()} == record["risk"]
        assert by_level["52"]["risk_base_model"] == record["stages"]["base_model"]["risk"]["52"]
        name = "train/level_4/loss"
        curve = [[row["train_step"], row[name]] for row in rows if name in row]
        assert curve == record["curves"]["level_4/loss"]
    assert sorted(seeds) == list(range(5))
