"""How a sweep's jobs are spread over cores."""

import pytest
from hydra_plugins.peanobench_sweeper.local import LocalLauncher

from helpers import (
    configured,
)
from peanobench.sweep.launch import Job, over_cores
from peanobench.sweep.plan import Planned


def job(*overrides):
    return Job(Planned([], configured(*overrides), {}, None, None), [0, 1, 2], "sweep")


@pytest.mark.parametrize(
    ("cores", "models", "workers", "seeds"),
    [
        (None, ["rnn", "lstm"], None, [3, 3]),
        (None, ["rnn", "transformer"], 4, [1, 1, 1, 3]),
        (None, ["transformer"], 3, [1, 1, 1]),
        (1, ["transformer"], None, [3]),
        (2, ["rnn", "lstm"], 2, [3, 3]),
    ],
)
def test_how_a_sweep_is_cut_up_on_eight_cores(cores, models, workers, seeds, monkeypatch):
    monkeypatch.setattr("joblib.cpu_count", lambda: 8)
    launcher, jobs = over_cores(LocalLauncher(cores), [job(f"model={each}") for each in models])
    assert (launcher.joblib["n_jobs"] if hasattr(launcher, "joblib") else None) == workers
    assert [len(each.seeds) for each in jobs] == seeds
