"""`peano tune`, and runs that use what it chose."""

import json
import shlex

import pytest
import yaml

from helpers import ROOT, assert_refused, configured, export, output, peano
from peanobench.config.schema import leaves
from peanobench.sweep.overrides import as_config

SMALL = ["task.examples=100", "task.test_examples=50", "train.max_steps=40", "depth=3"]


@pytest.fixture(scope="module")
def searched(tmp_path_factory):
    folder = tmp_path_factory.mktemp("search")
    arguments = ["tune", "method=vrex", *SMALL, "tune.trials=4", "tune.save=mine"]
    return folder, arguments, output(*arguments, cwd=folder)


def test_a_search_records_its_trials_and_prints_the_best(searched):
    folder, _, printed = searched
    (summary,) = (json.loads(each.read_text()) for each in folder.glob("results/tuning/searches/*"))
    trials = json.loads(output("export", "--store", "results/tuning", cwd=folder))
    assert {(each["depth"], *each["risk"]) for each in trials} == {(2, "1", "2", "3")}
    assert len(trials) == 4 * 3
    assert not list(folder.glob("results/records/*"))
    risks = {each["id"]: each["risk"] for each in trials}
    scores = [
        sum(risks[id_]["3"] + (risks[id_]["1"] + risks[id_]["2"]) / 2 for id_ in trial["records"])
        for trial in summary["trials"]
    ]
    assert len(set(scores)) > 1
    for cost, of in (
        ("steps", lambda r: r["steps"]),
        ("cpu_seconds", lambda r: r["cost"]["cpu_seconds"]),
    ):
        assert sum(each[cost] for each in summary["trials"]) == pytest.approx(sum(map(of, trials)))
    failed = {each["id"] for each in trials if each["failed_stage"]}
    failures = [len(failed & set(trial["records"])) for trial in summary["trials"]]
    assert failures == [trial["failed_seeds"] for trial in summary["trials"]]
    ranks = list(zip(failures, scores, strict=True))
    best = summary["trials"][ranks.index(min(ranks))]["values"]
    assert {f"{key}={value}" for key, value in best.items()} <= set(shlex.split(printed))


def test_a_search_goes_on_from_its_store(searched):
    folder, arguments, printed = searched
    again = peano(*arguments, cwd=folder)
    assert (again.stdout, "training base models" in again.stderr) == (printed, False)


def test_a_row_is_tuned_only_with_the_settings_that_the_search_chose(searched, tmp_path):
    folder, _, printed = searched
    common = "horizon=5", "logger=none"
    (chosen,) = (int(each[13:]) for each in printed.split() if each.startswith("model.hidden="))
    shown = output("run", *shlex.split(printed), *common, f"model.hidden={chosen},17", cwd=tmp_path)
    assert f"hidden={chosen} (tuned)" in shown
    assert {each["config"]["model"]["hidden"]: each["tuned"] for each in export(tmp_path)} == {
        chosen: True,
        17: False,
    }
    saved = yaml.safe_load((folder / "mine/tuned/dyck1/vrex/rnn.yaml").read_text())
    assert {f"{key}={value}" for key, value in leaves(saved)} <= set(shlex.split(printed))


def test_a_dict_that_is_saved_is_read_as_on_the_command_line():
    saved = as_config(["+train.optimizer={lr:0.1,b:null}", "model.name='1'"])
    assert saved == {"train": {"optimizer": {"lr": 0.1, "b": None}}, "model": {"name": "1"}}


def test_a_search_draws_nothing_from_above_its_depth(tmp_path):
    (tmp_path / "task").mkdir()
    text = (ROOT / "conf/task/dyck1.yaml").read_text()
    (tmp_path / "task/low.yaml").write_text(
        text.replace("peanobench.tasks.dyck1.Dyck1", "toy_tasks.LowDyck1")
    )
    arguments = "--config-dir", tmp_path, "task=low", *SMALL, "seed=0"
    assert "tuned_by=depth3" in output(
        "tune", *arguments, "method=erm", "tune.trials=1", cwd=tmp_path
    )
    assert peano("run", *arguments, "logger=none", cwd=tmp_path).returncode == 1


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("depth=2", "too small to tune method successor"),
        ("method=oracle", "reference row"),
        ("method=successor_rpni", "nothing left to search"),
        ("tune.trials=0", "tune.trials=0"),
        ("method=erm sizes.target=5", "whole training sets"),
    ],
)
def test_a_search_that_cannot_be_run_is_refused(arguments, cause, tmp_path):
    assert_refused(peano("tune", *arguments.split(), cwd=tmp_path), cause)
    assert not list(tmp_path.iterdir())


def test_defaults_that_saw_level_3_are_not_used_below_it_and_each_run_can_be_repeated(tmp_path):
    cell = "task=counting", "method=erm"
    tuned = configured(*cell).train.learning_rate
    plain = configured(*cell, "tuned=none").train.learning_rate
    assert tuned != plain
    sweep = "run", *cell, *SMALL, "horizon=5", "logger=none"
    output(*sweep, "depth=2,3", cwd=tmp_path)
    found = [(each["depth"], each["config"]["train"]["learning_rate"]) for each in export(tmp_path)]
    assert found == [(2, plain), (3, tuned)]
    output(*sweep, "depth=2", f"train.learning_rate={tuned}", cwd=tmp_path)
    for record in export(tmp_path):
        lines = output("show", record["id"], cwd=tmp_path).splitlines()
        _, *command = shlex.split(next(line for line in lines if line.startswith("  peano run")))
        assert "to run []" in output(*command, "dry_run=true", cwd=tmp_path)
