"""Every kind of training, cut off again and again, ends exactly as it does in one go."""

import json
from functools import partial

import pytest

from helpers import configured
from peanobench.core.digest import digest
from peanobench.core.journal import Journal
from peanobench.learners import attempt
from peanobench.learners.sharing import SharingLearner
from peanobench.store.shelf import FolderShelf
from peanobench.sweep.job import train_and_score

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


class CutOff(BaseException):
    pass


class Impatient(FolderShelf):
    """Ends the job after every few checkpoints."""

    def __init__(self, folder, patience):
        super().__init__(folder)
        self.patience, self.written = patience, 0

    def offer(self, key, state):
        super().offer(key, state)
        self.written += 1
        if self.written % self.patience == 0:
            raise CutOff


def attempt_at(settings, checkpoints, folder, interval=0):
    journal = Journal(checkpoints, "job", interval)
    shelf = FolderShelf(folder / "base_models")
    sharing = partial(SharingLearner, recipe="", shelf=shelf, journal=journal, reuse=True)
    with journal.opened():
        return train_and_score(settings, [0, 1], sharing, journal.cpu_seconds)


def essence(results):
    return [
        (json.dumps(record | {"finished_at": None, "cost": None}), digest(state))
        for record, state in results
    ]


@pytest.mark.parametrize("run", RUNS)
def test_a_job_that_is_cut_off_goes_on_to_the_same_result(run, tmp_path, monkeypatch):
    monkeypatch.setattr(attempt, "CHECK_EVERY", 4)
    settings = configured(*SMALL.split(), *run.split())
    (tmp_path / "whole").mkdir()
    counter = Impatient(tmp_path / "whole/checkpoints", 10**9)
    whole = attempt_at(settings, counter, tmp_path / "whole")
    if "inducer" in settings["method"]:
        assert "successor/loss" in whole[0][0]["curves"]

    shelf, attempts, results = (
        Impatient(tmp_path / "checkpoints", counter.written // 7 + 1),
        0,
        None,
    )
    while results is None:
        attempts += 1
        assert attempts < 20
        try:
            results = attempt_at(settings, shelf, tmp_path)
        except CutOff:
            continue
    assert attempts > 3
    assert essence(results) == essence(whole)
    assert shelf.written == counter.written, "some steps were made twice"


def test_checkpoints_change_nothing_and_a_short_job_writes_none(tmp_path):
    settings = configured(*SMALL.split(), "method=finetune")
    shelf = Impatient(tmp_path / "checkpoints", 1)
    journalled = attempt_at(settings, shelf, tmp_path, interval=1e9)
    assert essence(journalled) == essence(train_and_score(settings, [0, 1]))
    assert shelf.written == 0
