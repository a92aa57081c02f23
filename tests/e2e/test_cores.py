"""Seeds that cannot be stacked run side by side, to the same records."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from helpers import (
    PEANO,
    QUICK,
    assert_refused,
    environment,
    output,
    peano,
    results,
    wait_until,
)

MODEL = """
import os, pathlib, time
from torch import nn

class Sociable(nn.Linear):
    def __init__(self, inputs, hidden):
        super().__init__(inputs, hidden)
        if (company := pathlib.Path("company")).exists():
            (company / str(os.getpid())).touch()
            while len(list(company.iterdir())) < 2 or self.out_features == 9:
                time.sleep(0.05)
"""
CONFIG = "{kind: model, _target_: sociable.Sociable, family: recurrent, forms: [word], hidden: 8}"


def test_a_number_of_cores_that_is_none_is_refused(tmp_path):
    assert_refused(peano("run", "hydra.launcher.cores=0", cwd=tmp_path), "hydra.launcher.cores")


def is_running(process):
    try:
        return Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


@pytest.mark.skipif(sys.platform != "linux" or len(os.sched_getaffinity(0)) < 2, reason="one core")
def test_a_users_seeds_train_at_once_and_their_workers_end_with_the_sweep(tmp_path):
    """Each seed waits until another has begun. With nine units, they then wait for ever."""
    (plugin := tmp_path / "plugin/model").mkdir(parents=True)
    (plugin / "sociable.yaml").write_text(CONFIG)
    (plugin.parent / "sociable.py").write_text(MODEL)
    run = ["run", "--config-dir", plugin.parent, *QUICK, "logger=none", "method=erm"]
    run += ["model=sociable", "seed=0,1"]
    output(*run, "hydra/launcher=basic", cwd=tmp_path)

    (company := tmp_path / "pool/company").mkdir(parents=True)
    command = [*PEANO, *run, "model.hidden=8,9"]
    with subprocess.Popen(command, cwd=company.parent, env=environment()) as sweep:
        try:
            wait_until(lambda: len(list(company.parent.glob("results/records/*.json"))) == 2)
        finally:
            sweep.send_signal(signal.SIGKILL)
    workers = [each.name for each in company.iterdir()]
    assert len(workers) >= 2
    wait_until(lambda: not any(map(is_running, workers)), 20)
    assert results(company.parent) == results(tmp_path)
