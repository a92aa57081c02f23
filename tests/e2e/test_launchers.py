"""Every launcher gives the same records, and sees the other jobs through when one dies."""

import subprocess
import sys

import pytest

from helpers import (
    EXTRA,
    PEANO,
    QUICK,
    environment,
    export,
    output,
    peano,
    results,
    skip_for,
    wait_until,
)
from local_slurm import local_slurm, obstacle

SWEEP = [
    *("run", *EXTRA, "-m", *QUICK, "train.max_steps=100", "logger=none"),
    *("task=treacherous,dyck1", "method=successor_edit_rule", "depth=3", "seed=0,1"),
]
FAILED, FINE = ["failed"] * 2, ["ok"] * 2
submitit = pytest.mark.skipif(sys.platform == "win32", reason="submitit needs POSIX signals")


@pytest.fixture(scope="module")
def serial(tmp_path_factory):
    output(*SWEEP, cwd=(folder := tmp_path_factory.mktemp("serial")))
    records = results(folder)
    assert len({str(record["risk"]) for record in records}) > 2
    return records


def statuses(folder):
    return [record["status"] for record in export(folder)]


def test_a_job_that_calls_exit_is_a_crash_like_any_other(tmp_path):
    (tmp_path / "exit").touch()
    assert peano(*SWEEP, cwd=tmp_path).returncode == 1
    assert statuses(tmp_path) == FINE + FAILED
    assert export(tmp_path)[-1]["error"] == "SystemExit: the sampler gave up"


@pytest.mark.parametrize("launcher", ["joblib", pytest.param("submitit_local", marks=submitit)])
def test_a_worker_that_dies_costs_only_its_own_job(launcher, serial, tmp_path):
    (tmp_path / "death").touch()
    result = peano(*SWEEP, f"hydra/launcher={launcher}", cwd=tmp_path, cold=True)
    assert result.returncode == 1
    assert "method=successor_edit_rule model=rnn depth=3 seed=[0,1] failed" in result.stderr
    assert statuses(tmp_path) == FINE + FAILED
    assert export(tmp_path)[-1]["traceback"]
    (tmp_path / "death").unlink()
    output(*SWEEP, cwd=tmp_path)
    assert results(tmp_path) == serial


@submitit
def test_a_job_that_is_preempted_has_not_crashed_and_goes_on(serial, tmp_path):
    (tmp_path / "preemption").touch()
    options = "task=treacherous", "checkpoint_seconds=0", "hydra/launcher=submitit_local"
    output(*SWEEP, *options, cwd=tmp_path, cold=True)
    (log,) = tmp_path.glob("results/launcher/.submitit/*/*.err")
    before, after = log.read_text().split("Requeued")
    assert "training base models" in before
    assert "training base models" not in after
    assert "crashed" not in before + after
    assert results(tmp_path) == serial[2:]
    assert not list(tmp_path.glob("results/checkpoints/*"))


def test_a_launcher_that_cannot_start_says_so(tmp_path):
    result = peano(*SWEEP, "hydra/launcher=submitit_slurm", cwd=tmp_path, PATH=str(tmp_path))
    assert result.returncode == 1
    assert "the launcher failed" in result.stderr
    assert "srun" in result.stderr
    assert "Traceback" not in result.stderr


def test_a_slurm_array_with_a_job_that_is_killed_and_run_again(serial, tmp_path):
    skip_for(obstacle())
    sweep = *SWEEP, "hydra/launcher=submitit_slurm"
    (hang := tmp_path / "hang").touch()
    with local_slurm() as cluster:
        variables = environment(**cluster)
        with subprocess.Popen([*PEANO, *sweep], cwd=tmp_path, env=variables) as process:
            try:
                job = wait_until(hang.read_text)
                subprocess.run(["scancel", "--signal=KILL", job], env=variables, check=True)
                assert process.wait(timeout=180) == 1
            finally:
                process.kill()
        logs = sorted(path.name for path in tmp_path.glob("results/launcher/.submitit/[0-9]*_*"))
        assert logs == ["1_0", "1_1"]
        assert statuses(tmp_path) == FINE + FAILED
        finished = export(tmp_path)[:2]
        hang.unlink()
        output(*sweep, cwd=tmp_path, **cluster)
    assert export(tmp_path)[:2] == finished
    assert results(tmp_path) == serial
