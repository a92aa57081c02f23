"""Every kind of training, cut off again and again, ends exactly as it does in one go."""

import pytest

from cut_off import CutOff, Impatient, essence, run_job
from helpers import configured
from peanobench.sweep.job import train_and_score
from peanobench.training import restarts

SMALL = "depth=2 horizon=3 task.examples=60 task.test_examples=10 tuned=none train.max_steps=420"
MAZES = "task=mazes train.max_steps=16 train.attempt_steps=10 train.head_steps=3"
RUNS = [
    "method=erm train.early_stop=false",
    "method=groupdro",
    "method=vrex method.warm_up=220",
    "method=ewc model=lstm",
    "method=ewc train.kernel=false train.max_steps=160",
    "method=erm model=transformer train.max_steps=160",
    "method=successor_lm method.inducer.steps=12 task.examples=300 train.max_steps=2000",
    "method=successor_adapter method.snapshots=2 method.inducer.steps=12",
    f"method=successor {MAZES}",
    f"method=groupdro {MAZES} train.early_stop=false",
    f"method=deep_thinking {MAZES}",
]


@pytest.mark.parametrize("run", RUNS)
def test_a_job_that_is_cut_off_goes_on_to_the_same_result(run, tmp_path, monkeypatch):
    monkeypatch.setattr(restarts, "CHECK_EVERY", 4)
    config = configured(*SMALL.split(), *run.split())
    (tmp_path / "whole").mkdir()
    counter = Impatient(tmp_path / "whole/checkpoints", 10**9)
    whole = run_job(config, counter, tmp_path / "whole")
    if "inducer" in config.method.arguments:
        assert "successor/loss" in whole[0][0]["curves"]

    checkpoints = Impatient(tmp_path / "checkpoints", counter.written // 7 + 1)
    attempts, results = 0, None
    while results is None:
        attempts += 1
        assert attempts < 20
        try:
            results = run_job(config, checkpoints, tmp_path)
        except CutOff:
            continue
    assert attempts > 3
    assert essence(results) == essence(whole)
    assert checkpoints.written == counter.written, "some steps were made twice"


def test_checkpoints_change_nothing_and_a_short_job_writes_none(tmp_path):
    config = configured(*SMALL.split(), "method=finetune")
    checkpoints = Impatient(tmp_path / "checkpoints", 1)
    checkpointed = run_job(config, checkpoints, tmp_path, interval=1e9)
    assert essence(checkpointed) == essence(train_and_score(config, [0, 1]))
    assert checkpoints.written == 0
