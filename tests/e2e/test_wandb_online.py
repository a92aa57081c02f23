"""W&B's own client, sending runs to a mock of its server."""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
import wandb

from helpers import configured
from mock_wandb import mock_wandb
from peanobench.reporting import wandb_runs
from peanobench.reporting.loggers import WandbLogger
from peanobench.store.record import new_record
from peanobench.sweep.recorder import Recorder

ONLINE = "method=erm", "logger.mode=online"


@pytest.fixture
def server(monkeypatch):
    # W&B reads its variables once in each session.
    wandb.teardown()
    monkeypatch.setattr(wandb_runs, "SERVER", wandb_runs.Server())
    with mock_wandb() as server:
        monkeypatch.setenv("WANDB_BASE_URL", server.url)
        monkeypatch.setenv("WANDB_API_KEY", "0" * 40)
        yield server
        wandb.teardown()


def record_of(config, seed=0, risk=0.5, day=1):
    results = {"risk": {1: 0.0, 5: risk}, "dgr": risk, "stages": {}}
    return new_record(config, seed, finished_at=f"2030-01-0{day}T00:00:00.000+00:00", **results)


def send(record, folder, mode="online"):
    WandbLogger(mode, "paper", None).log({**record, "sweep": "mine"}, folder)


def risks(run):
    return [row["risk"] for row in run.rows if "risk" in row]


def test_a_rerun_replaces_its_run_and_a_record_that_is_sent_twice_adds_nothing(server, tmp_path):
    config = configured(*ONLINE)
    first, second = record_of(config), record_of(config, risk=0.25, day=2)
    for record in first, second, second:
        send(record, tmp_path)
    assert list(server.runs) == [first["id"], f"{first['id']}-2"]
    old, new = server.runs.values()
    assert (risks(old), risks(new)) == ([0, 0.5], [0, 0.25])
    assert (old.summary["status"], old.summary.get("dgr"), new.summary["dgr"]) == ("ok", None, 0.25)
    assert (old.fields["tags"], new.fields["tags"]) == (["invariance", "replaced"], ["invariance"])
    assert (old.exit_code, new.exit_code) == (0, 0)


def test_an_outage_holds_no_lock_is_waited_for_once_and_loses_nothing(
    server, store, monkeypatch, caplog
):
    monkeypatch.setenv("WANDB_FINISH_TIMEOUT", "1")
    config = configured(*ONLINE)
    records = [record_of(config, seed) for seed in (0, 1)]
    ids, recorder = [each["id"] for each in records], Recorder(store, config, "mine")
    recorder.curves_of(1).write(1, 50, {"train/loss": 0.7})
    finish, saved = wandb_runs.finish, []

    def save_meanwhile(*arguments):
        saved.append(ThreadPoolExecutor().submit(store.save, records[0], {}).exception(10))
        finish(*arguments)

    server.is_down = True
    with monkeypatch.context() as patch:
        patch.setattr(wandb_runs, "finish", save_meanwhile)
        assert recorder.save([(each, {}) for each in records], keep_done=True) is None
    assert saved == [None]
    assert caplog.text.count("is stored, but logging it failed") == 2
    assert all(store.is_done(id_) and store.is_unlogged(id_) for id_ in ids)

    server.is_down = False
    recorder.close()
    monkeypatch.delenv("WANDB_FINISH_TIMEOUT")
    monkeypatch.setattr(wandb_runs, "SERVER", wandb_runs.Server())
    Recorder(store, config, "mine").catch_up(ids)
    assert not any(map(store.is_unlogged, ids))
    assert {id_: risks(run) for id_, run in server.runs.items()} == {id_: [0, 0.5] for id_ in ids}


def test_under_a_sweeps_agent_each_record_has_its_own_id_and_name(server, tmp_path, monkeypatch):
    monkeypatch.setenv("WANDB_SWEEP_ID", "search")
    monkeypatch.setenv("WANDB_RUN_ID", "agents")
    cells = (0, 8), (1, 8), (0, 16)
    records = [record_of(configured(*ONLINE, f"model.hidden={size}"), seed) for seed, size in cells]
    for record in records:
        send(record, tmp_path)
    assert list(server.runs) == [record["id"] for record in records]
    assert {run.fields["sweep"] for run in server.runs.values()} == {"search"}
    assert len({run.fields["displayName"] for run in server.runs.values()}) == 3
    assert wandb.setup().settings.run_id == "agents"


def test_an_offline_run_is_sent_with_its_table_after_its_store_has_moved(server, tmp_path):
    (before := tmp_path / "before").mkdir()
    send(record := record_of(configured(*ONLINE)), before, "offline")
    assert not server.runs
    (folder,) = before.rename(tmp_path / "after").glob("wandb/offline-run-*")
    assert b"wandb-client-artifact" not in next(folder.glob("*.wandb")).read_bytes()
    subprocess.run([sys.executable, "-m", "wandb", "sync", folder], cwd=tmp_path, check=True)
    run = server.runs[record["id"]]
    table = json.loads(run.files[run.rows[-1]["by_level"]["path"]])
    assert [row[-3:] for row in table["data"]] == [[1, 0, True], [5, 0.5, False]]
