"""Kills, a rival sweep and a full disk: the same command still ends with a clean run's records."""

import json
import os
import random
import shutil
import signal
import subprocess
import sys
import time
from types import SimpleNamespace

import pytest

from helpers import PEANO, environment, output, peano, results, skip_for, wait_until
from wandb_files import offline_runs
from warm_start import start_warm

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="forks and mounts")

SWEEP = [
    *("run", "method=erm,replay,successor_edit_rule", "depth=2,3", "seed=range(3)", "horizon=6"),
    *("task.examples=300", "task.test_examples=20", "train.early_stop=false"),
    *("train.max_steps=150", "hydra.sweeper.seeds_per_job=2", "checkpoint_seconds=0.02"),
]
QUIET = [*SWEEP, "logger=none"]


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clean")
    output("--help", cwd=folder)
    started = time.monotonic()
    output(*QUIET, cwd=folder)
    seconds = time.monotonic() - started
    assert not list(folder.glob("results/checkpoints/*"))
    return SimpleNamespace(records=results(folder), seconds=seconds, models=models(folder))


def models(folder):
    return {path.name: path.read_bytes() for path in folder.glob("results/models/*.npz")}


class Watch:
    """Fails if a record that it has once seen is gone, or has been written again."""

    def __init__(self, folder):
        self.folder, self.seen = folder, {}

    def __call__(self):
        paths = self.folder.glob("results/records/*.json")
        now = {path.name: (path.read_bytes(), path.stat().st_ino) for path in paths}
        assert self.seen.items() <= now.items()
        self.seen = now


def test_twenty_kills_at_random_moments(clean, tmp_path):
    rng, watch, logs = random.Random(0), Watch(tmp_path), []

    def finish():
        output(*QUIET, cwd=tmp_path)
        watch()
        assert (results(tmp_path), models(tmp_path)) == (clean.records, clean.models)

    while len(logs) < 20:
        process, (_, log) = start_warm(QUIET, tmp_path, environment(), tmp_path)
        wait_until(log.read_text)
        process.join(rng.uniform(0, clean.seconds / 12))
        process.kill()
        process.join()
        watch()
        if process.exitcode == -signal.SIGKILL:
            logs.append(log.read_text())
        if len(watch.seen) == len(clean.records):
            finish()
            shutil.rmtree(tmp_path / "results")
            watch.seen.clear()
        else:
            assert process.exitcode == -signal.SIGKILL
    finish()
    assert not any("warning" in log for log in logs)


def test_a_kill_in_the_middle_of_a_training(tmp_path, tmp_path_factory):
    """The sweep's trainings are so short that twenty random kills can miss them all."""
    one_long_job = [*QUIET, "method=erm", "depth=2", "seed=0,1", "train.max_steps=2000"]
    process, _ = start_warm(one_long_job, tmp_path, environment(), tmp_path)
    wait_until(lambda: list(tmp_path.glob("results/checkpoints/*.npz")))
    process.kill()
    process.join()
    assert "going on from a checkpoint" in peano(*one_long_job, cwd=tmp_path).stderr

    output(*one_long_job, cwd=(uncut := tmp_path_factory.mktemp("uncut")))
    assert len(models(uncut)) == 2
    assert (results(tmp_path), models(tmp_path)) == (results(uncut), models(uncut))


def test_two_sweeps_at_once(clean, tmp_path, tmp_path_factory):
    watch = Watch(tmp_path)
    both = [
        start_warm(SWEEP, tmp_path, environment(), tmp_path_factory.mktemp("log")) for _ in "ab"
    ]
    wait_until(lambda: watch() or not any(process.is_alive() for process, _ in both), 600)
    for process, (_, log) in both:
        assert process.exitcode == 0
        assert "warning" not in log.read_text()
    assert (results(tmp_path), models(tmp_path)) == (clean.records, clean.models)
    logged = [run.summary["id"] for run in offline_runs(tmp_path)]
    assert sorted(logged) == sorted(record["id"] for record in clean.records)


# In a mount namespace of its own: sweep on a disk of 100 kB, and copy out what it has left.
ON_A_SMALL_DISK = """
mount -t tmpfs -o size=100k small disk && cd disk || exit 99
"$@"; echo $?
cat /dev/zero > filler 2> /dev/null
"$@"; echo $?
cp -r results ..
"""


def test_a_full_disk(clean, tmp_path):
    unshare = ["unshare", "--map-root-user", "--mount"]
    allowed = os.system(f"{' '.join(unshare)} true") == 0
    skip_for(None if allowed else "cannot mount a small disk")
    (tmp_path / "disk").mkdir()
    command = [*unshare, "sh", "-c", ON_A_SMALL_DISK, "sh", *PEANO, *QUIET, "depth=2"]
    full = subprocess.run(command, cwd=tmp_path, env=environment(), capture_output=True, text=True)
    assert [line for line in full.stdout.splitlines() if line.isdigit()] == ["1", "1"]
    assert "cannot save to the store" in full.stderr
    assert "No space left on device" in full.stderr
    assert "Traceback" not in full.stderr

    (watch := Watch(tmp_path))()
    assert 0 < len(watch.seen) < 9
    assert all(json.loads(text)["status"] == "ok" for text, _ in watch.seen.values())
    assert not list(tmp_path.glob("results/*/.*.partial"))
    output(*QUIET, "depth=2", cwd=tmp_path)
    watch()
    assert results(tmp_path) == [record for record in clean.records if record["depth"] == 2]
