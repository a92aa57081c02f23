"""One W&B run for each record, read back from its files."""

import shutil
from unittest.mock import patch

import pytest

from helpers import EXTRA, QUICK, export, output, peano
from peanobench.cli.records import wandb_command
from peanobench.errors import RunFailed
from wandb_files import offline_runs

SWEEP = "run", *EXTRA, *QUICK, "task=fragile,dyck1", "method=erm,finetune", "depth=2", "seed=0,1"


@pytest.fixture(scope="module")
def swept(tmp_path_factory):
    folder = tmp_path_factory.mktemp("swept")
    (folder / "broken").touch()
    assert peano(*SWEEP, cwd=folder).returncode == 1
    (folder / "broken").unlink()
    return folder


@pytest.fixture
def folder(swept, tmp_path):
    return shutil.copytree(swept, tmp_path / "copy", symlinks=True)


def check_runs(folder):
    records, runs = {each["id"]: each for each in export(folder)}, offline_runs(folder)
    assert sorted(run.summary["id"] for run in runs) == sorted(records)
    sweep = output("status", cwd=folder).partition(":")[0].removeprefix("Sweep ")
    for run in runs:
        record = records[run.summary["id"]]
        assert (run.group, run.tags) == (sweep, [record["paradigm"]])
        assert run.exit_codes == [record["status"] != "ok"]
        grouped_by = run.config["task"]["name"], run.config["method"]["name"], run.config["depth"]
        assert grouped_by == (record["task"], record["method"], record["depth"])
        rows = [dict(zip(t["columns"], row, strict=True)) for t in run.tables for row in t["data"]]
        assert {str(row["level"]): row["risk"] for row in rows} == record["risk"]
        assert all(row["method"] == record["method"] for row in rows)
    return [record["status"] for record in records.values()]


def test_each_record_has_one_run_even_when_a_job_raises_and_is_mended(folder):
    assert check_runs(folder) == ["ok"] * 4 + ["failed"] * 4
    output(*SWEEP, cwd=folder)
    assert check_runs(folder) == ["ok"] * 8


def test_a_record_that_was_stored_and_not_logged_is_logged_by_the_next_attempt(tmp_path):
    sweep = "run", *QUICK, "method=chance", "seed=0,1"
    output(*sweep, "logger.project=a/b", cwd=tmp_path)
    assert not offline_runs(tmp_path)
    output(*sweep, cwd=tmp_path)
    assert check_runs(tmp_path) == ["ok", "ok"]
    before = set(tmp_path.glob("results/wandb/offline-*"))
    output(*sweep, cwd=tmp_path)
    assert set(tmp_path.glob("results/wandb/offline-*")) == before


def test_a_whole_store_can_be_logged_later(folder):
    for run in sorted(folder.glob("results/wandb/offline-*"))[::2]:
        shutil.rmtree(run)
    assert "8 offline runs" in output("wandb", cwd=folder)
    assert len(check_runs(folder)) == 8


def test_online_reaches_wandb_with_the_project_and_the_records_id(folder, monkeypatch):
    monkeypatch.setenv("WANDB_RUN_GROUP", "paper")
    monkeypatch.setenv("WANDB_TAGS", "a,b")
    arguments = ["--store", str(folder / "results"), "--mode", "online", "--entity", "lab"]
    with patch("wandb.init") as init:
        init.return_value.dir = str(folder / "files")
        wandb_command(arguments)
        asked = [call.kwargs for call in init.call_args_list]
        assert [each["id"] for each in asked] == [record["id"] for record in export(folder)]
        assert {(each["mode"], each["entity"], each["resume"]) for each in asked} == {
            ("online", "lab", "allow")
        }
        assert (asked[0]["group"], asked[0]["tags"]) == ("paper", ["invariance", "a", "b"])
        init.side_effect = RuntimeError("no API key")
        with pytest.raises(RunFailed, match="after 0 of 8 records: no API key"):
            wandb_command(arguments)
    assert len(offline_runs(folder)) == 8
