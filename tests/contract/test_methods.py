"""What holds for all the methods, whichever are installed."""

import json
from dataclasses import dataclass

import numpy as np
import pytest

from helpers import configured, risk_on
from peanobench import Batch, Task
from peanobench.config.build import build_task
from peanobench.config.catalogue import Catalogue, Installed
from peanobench.config.schema import leaves, settable_values
from peanobench.config.validation import incompatibility
from peanobench.evaluation.datasets import Datasets, encoded_datasets
from peanobench.io.archive import pack, unpack
from peanobench.methods.loading import load
from peanobench.store.migrations import from_storage
from peanobench.sweep import job

INSTALLED = Catalogue().components()
TASKS, MODELS = INSTALLED["task"], INSTALLED["model"]
# One that uses unlabelled inputs is meant to change with them, and has tests of its own.
RANKED = [
    each for each in INSTALLED["method"].values() if each.is_ranked and not each.uses_unlabelled
]
CELLS = [
    (task, method.name, model)
    for task, model in [
        ("dyck1", "rnn"),
        ("counting", "gru"),
        ("reverse", "transformer"),
        ("mazes", "message_passing"),
    ]
    for method in RANKED
    if not incompatibility(task, TASKS[task].form, method, MODELS[model])
]
RESTORE = Installed().restore
TINY = ["depth=2", "horizon=4", "task.test_examples=20", "tuned=none"]


@dataclass
class ChangedAbove(Task):
    """Above level 2 it has half as many examples, of level 1, with their labels turned round."""

    task: Task

    @property
    def space(self):
        return self.task.space

    def sample(self, level, n, rng):
        return self._drawn(self.task.sample, level, n, rng)

    def sample_test(self, level, n, rng):
        return self._drawn(self.task.sample_test, level, n, rng)

    def reference(self, level):
        return self.task.reference(level if level <= 2 else 1)

    def _drawn(self, sample, level, n, rng):
        if level <= 2:
            return sample(level, n, rng)
        batch = sample(1, n // 2, rng)
        return Batch(batch.inputs, np.where(batch.targets < 0, batch.targets, 1 - batch.targets))


def flat(state):
    """Every stored value, with arrays as their bytes."""
    return json.dumps(state, default=lambda array: array.tobytes().hex())


def with_keys(overrides, **optional):
    """The config of these overrides, and of those of `optional`'s dotted keys that it has."""
    present = dict(leaves(settable_values(configured(*overrides))))
    return configured(*overrides, *(f"{k}={v}" for k, v in optional.items() if k in present))


def brief(task, method, model, **changes):
    cell = f"task={task}", f"method={method}", f"model={model}", *TINY
    usual = configured(*cell)
    smaller = {
        "task.examples": usual.task.examples // 25,
        # Extraction and induction follow only if the networks fit.
        "train.max_steps": 1000 if "extractor" in usual.method.arguments else 4,
        "method.inducer.steps": 4,
        "method.inducer.max_steps": 4,
        "method.max_work": 10,
    }
    return with_keys(cell, **smaller | changes)


def trains(method):
    return "train" not in INSTALLED["method"][method].no_effect


def trained_twice(config, monkeypatch):
    (usual,) = job.train_and_score(config, [0])
    monkeypatch.setattr(job, "build_task", lambda config: ChangedAbove(build_task(config)))
    (changed,) = job.train_and_score(config, [0])
    return usual, changed


def test_the_contract_covers_every_ranked_method():
    assert {method for _, method, _ in CELLS} == {each.name for each in RANKED}
    assert len(RANKED) >= 13


@pytest.mark.parametrize("cell", CELLS, ids="-".join)
def test_data_above_the_depth_changes_nothing_that_is_trained_and_the_model_loads(
    cell, monkeypatch
):
    config = brief(*cell)
    (record, state), (other_record, other_state) = trained_twice(config, monkeypatch)
    assert flat(state) == flat(other_state)
    assert (record["report"], record["curves"]) == (other_record["report"], other_record["curves"])
    assert record["counts"] != other_record["counts"]
    assert record["ranked"]
    if "inducer" in config.method.arguments:
        assert "successor" in record["report"]

    task = encoded_datasets(build_task(config.task), config).task
    loaded = load(
        RESTORE(record["config"]), task.space, from_storage(unpack(pack(state)), record), record
    )
    tests = Datasets(task, cell[0], config.task.version, 2, 20)
    assert risk_on(loaded.at(2), tests.test(2)) == record["risk"]["2"]
    if cell[0] == "reverse" and "extractor" in config.method.arguments:
        # Its levels disagree, so it asks for one.
        return
    assert loaded.at(None)(tests.test(1).inputs).shape == tests.test(1).targets.shape


def test_that_contract_would_catch_the_oracle_which_cannot_be_ranked(monkeypatch):
    config = brief("dyck1", "oracle", "rnn")
    (record, state), (_, other_state) = trained_twice(config, monkeypatch)
    assert flat(state) != flat(other_state)
    assert not record["ranked"]
    config = brief("dyck1", "oracle", "rnn", **{"method.paradigm": "invariance"})
    with pytest.raises(ValueError, match="trains on test levels"):
        job.train_and_score(config, [0])


@pytest.mark.parametrize("method", [method for _, method, model in CELLS if model == "rnn"])
def test_every_method_learns_level_2_of_dyck1_on_most_seeds(method):
    # Level 2 is answered by its base model, so the successor need not be trained well.
    cell = f"method={method}", "depth=2", "horizon=3", "task.examples=1000"
    config = with_keys(cell, **{"method.inducer.steps": 4, "method.max_work": 200})
    risks = [record["risk"]["2"] for record, _ in job.train_and_score(config, [0, 1, 2])]
    assert sorted(risks)[1] < 0.1


@pytest.mark.parametrize(
    "cell",
    [cell for cell in CELLS if cell[2] in ("rnn", "message_passing") and trains(cell[1])],
    ids="-".join,
)
def test_a_run_that_diverges_is_recorded_as_such(cell):
    wild = {"learning_rate": 1000, "weight_decay": 1000, "max_steps": 20, "head_steps": 0}
    keys = {f"train.{key}": value for key, value in wild.items()}
    config = brief(*cell, **keys, **{"method.programs": "false"})
    ((record, _),) = job.train_and_score(config, [0])
    assert (record["status"], record["diverged"], record["failed_stage"]) == (
        "ok",
        True,
        "base_model",
    )
    assert record["reason"].startswith("diverged")
    # The weights that it was left with are scored, and are no better than guessing.
    assert list(record["risk"]) == ["1", "2", "3", "4"]
    assert record["dgr"] == pytest.approx((record["risk"]["3"] + record["risk"]["4"]) / 2)
    assert record["dgr"] >= 0.3


def test_the_references_score_as_the_tasks_were_built_to_make_them():
    def scored(task, method, *overrides):
        config = configured(f"task={task}", f"method={method}", "depth=2", "horizon=9", *overrides)
        ((record, _),) = job.train_and_score(config, [0])
        assert (record["paradigm"], record["ranked"]) == ("reference", False)
        return record

    assert scored("dyck1", "chance")["dgr"] == pytest.approx(0.5, abs=0.02)
    assert scored("mazes", "chance", "task.examples=9")["dgr"] == 1
    assert scored("dyck1", "length_parity")["dgr"] == 0.5
    assert scored("dyck1", "symbol_counts")["dgr"] == pytest.approx(0.25, abs=0.01)
    assert scored("dyck1_paper", "length_parity")["dgr"] == pytest.approx(0.25, abs=0.03)
    assert scored("dyck1_paper", "symbol_counts")["dgr"] == pytest.approx(0.12, abs=0.03)
    oracle = scored("counting", "oracle", "method.probes=2", "model=gru", "task.examples=1000")
    assert list(oracle["risk"]) == list(oracle["overlap"]) == ["1", "2", "3", "9"]
    assert oracle["dgr"] < 0.1
