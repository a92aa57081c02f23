"""Users' own components: found in folders and packages, and named when they are broken."""

import re

import pytest

from helpers import (
    QUICK,
    assert_refused,
    export,
    output,
    peano,
)

HERE = "--config-dir", "."
TINY = *QUICK, "logger=none", "method=erm"
TASK = """
from peanobench.tasks.reverse import Reverse

class Mine(Reverse):
    def __init__(self, rate=0.5, loud=False):
        pass
"""
YAML = "kind: task\n_target_: {}.Mine\nform: seq2seq\nrate: 0.5\nloud: false\n"


def put(folder, name, code=TASK, config=None):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / f"{name}.py").write_text(code)
    (folder / f"{name}.yaml").write_text(config or YAML.format(name))


@pytest.fixture
def install(tmp_path, monkeypatch):
    """As pip would. A warm start takes this process's path."""
    monkeypatch.syspath_prepend(site := tmp_path / "site")

    def package(name, task, entry=None):
        put(site / name, task, config=YAML.format(f"{name}.{task}"))
        (site / name / "__init__.py").touch()
        (about := site / f"{name}-1.dist-info").mkdir()
        (about / "METADATA").write_text(f"Name: {name}\nVersion: 1\n")
        (about / "entry_points.txt").write_text(f"[peanobench.plugins]\n{task} = {entry or name}\n")

    return package


def test_its_own_keys_can_be_set_and_others_are_refused(tmp_path):
    put(tmp_path / "task", "mine")
    run = "run", *HERE, "task=mine", *TINY
    output(*run, "task.rate=2", cwd=tmp_path)
    (record,) = export(tmp_path)
    assert (record["config"]["task"]["rate"], record["model"]) == (2, "lstm")
    assert_refused(peano(*run, "task.rat=2", cwd=tmp_path), "the nearest is 'task.rate'")
    assert_refused(peano(*run, "+task.new=2", cwd=tmp_path), "unknown key 'task.new'")
    assert_refused(peano(*run, "task.rate=fast", cwd=tmp_path), "'fast' is not a number")


BROKEN = {
    "raises": (TASK + "1 / 0", None, "ZeroDivisionError"),
    "heavy": ("import torch\nraise RuntimeError('no')", None, "RuntimeError"),
    "exits": (TASK + "import sys; sys.exit(3)", None, "SystemExit: 3"),
    "syntax": ("import torch\ndef f(:", None, "syntax.py, line 2"),
    "lacks": ("import torch\nimport not_there", None, "no module named 'not_there'"),
    "unnamed": ("", None, "unnamed.py has no Mine"),
    "astray": (TASK, YAML.format("elsewhere"), "elsewhere.Mine is not to be found"),
    "queue": (TASK, None, "Python's own"),
    "slip": (TASK, "kind: task\n_target_: [\n", "slip.yaml, line 3"),
    "aimless": (TASK, "kind: task\nform: word\n", "_target_ needs a value"),
    "mistyped": (TASK, YAML.format("mistyped") + "horizon: far\n", "horizon"),
}


def test_broken_plugins_are_named_and_the_rest_work(install, tmp_path):
    for name, (code, config, _) in BROKEN.items():
        put(tmp_path, name, code, config)
    install("good_one", "good")
    install("lost_one", "lost", entry="nowhere")
    (tmp_path / "pod.yaml").write_text("kind: Pod\n")
    listing = peano("list", *HERE, cwd=tmp_path)
    warnings = listing.stderr.splitlines()
    assert (listing.returncode, len(warnings)) == (0, len(BROKEN) + 1), listing.stderr
    assert "lost_one" in warnings[0]
    assert "\n  good " in listing.stdout
    for name, (_, _, cause) in BROKEN.items():
        (warning,) = (line for line in warnings if f"task {name} is broken" in line)
        assert cause in warning
        assert f"\n  {name} " not in listing.stdout

    sweep = peano("run", *HERE, "task=good,raises,slip", *TINY, cwd=tmp_path)
    assert sweep.returncode == 0
    assert "skipped: task raises is broken" in sweep.stderr
    assert [record["task"] for record in export(tmp_path)] == ["good"]
    assert "good" in output("leaderboard", *HERE, cwd=tmp_path)


@pytest.mark.parametrize(
    ("code", "config", "cause"),
    [BROKEN["raises"], BROKEN["slip"], (TASK, YAML.format("mine") + "exmaples: 5", "'exmaples'")],
)
def test_to_ask_for_a_broken_plugin_alone_is_bad_input(code, config, cause, tmp_path):
    put(tmp_path, "mine", code, config)
    result = peano("run", *HERE, "task=mine", cwd=tmp_path)
    assert_refused(result, "task mine is broken", cause.replace("slip", "mine"))


def test_two_plugins_with_one_name_are_an_error_that_names_both(install, tmp_path):
    install("first_one", "twin")
    install("second_one", "twin")
    result = peano("run", "task=twin", cwd=tmp_path)
    assert_refused(result, "task twin", "package first_one", "package second_one")
    listing = peano("list", cwd=tmp_path)
    assert (listing.returncode, listing.stderr) == (2, result.stderr)
    other = peano("run", "dry_run=true", cwd=tmp_path)
    assert (other.returncode, "second_one" in other.stderr) == (0, True)


@pytest.mark.parametrize("packaged", [False, True], ids=["folder", "package"])
def test_a_plugin_takes_the_place_of_a_built_in_with_a_warning(packaged, install, tmp_path):
    (tmp_path / "own").mkdir()
    if packaged:
        install("usurper", "addition")
    else:
        put(tmp_path / "own", "addition")
    result = peano("run", "-cd", "own", "task=addition", *TINY, cwd=tmp_path)
    assert "takes the place of the built-in task addition" in result.stderr
    (record,) = export(tmp_path)
    assert record["space"]["symbols"] == list("abcd")
    assert list(record["config"]["sources"]) == ["task"]
    assert record["config"]["model"]["hidden"] == 16
    assert peano("list", "-cd", "own", cwd=tmp_path).returncode == 0


def test_a_package_gets_none_of_what_was_tuned_for_the_built_in_of_its_name(install, tmp_path):
    install("usurper", "counting")
    cell = "run", "task=counting", "model=rnn", *TINY
    output(*cell, cwd=tmp_path)
    assert "to run []" in output(*cell, "tuned=none", "dry_run=true", cwd=tmp_path)
    (own := tmp_path / "site/usurper/tuned/counting/erm").mkdir(parents=True)
    (own / "rnn.yaml").write_text("# @package _global_\ntrain:\n  learning_rate: 0.5\n")
    assert "learning_rate: 0.5" in output(*cell, "--cfg", "job", cwd=tmp_path)


def test_a_users_experiment_takes_the_place_of_a_built_in_with_a_warning(tmp_path):
    (tmp_path / "experiment").mkdir()
    (tmp_path / "experiment/brackets.yaml").write_text("# @package _global_\n# Mine\ndepth: 3\n")
    result = peano("run", *HERE, "experiment=brackets", "dry_run=true", cwd=tmp_path)
    assert "takes the place of the built-in experiment brackets" in result.stderr
    assert [line.split(":")[0][-7:] for line in result.stdout.splitlines()] == ["depth=3"]
    assert re.search(r"brackets +Mine", output("list", *HERE, cwd=tmp_path))


def test_a_stored_result_needs_its_plugin_and_says_if_that_has_changed(tmp_path):
    put(
        tmp_path,
        "net",
        "from torch.nn import GRU",
        "kind: model\n_target_: net.GRU\nbatch_first: true",
    )
    output("run", *HERE, "model=net", *TINY, cwd=tmp_path)
    predict = "predict", export(tmp_path)[0]["id"], "-"
    assert_refused(peano(*predict, cwd=tmp_path), "model 'net'", "--config-dir")
    (tmp_path / "net.py").write_text("from torch.nn import GRU  # only a comment")
    assert "changed" not in peano(*predict, *HERE, cwd=tmp_path, stdin="()\n").stderr
    (tmp_path / "net.py").write_text("from torch.nn import GRU, RNN")
    result = peano(*predict, *HERE, cwd=tmp_path, stdin="()\n")
    assert result.stdout in ("0\n", "1\n")
    assert "the code of model net has changed" in result.stderr


@pytest.mark.parametrize("name", ["../up", "dyck1", "true", "1st", "there"])
def test_new_refuses_a_name_that_would_not_work_and_writes_nothing(name, tmp_path):
    (tmp_path / "there").mkdir()
    assert_refused(peano("new", "task", name, cwd=tmp_path), name)
    assert [path.name for path in tmp_path.rglob("*")] == ["there"]
