from dataclasses import dataclass, replace

import numpy as np
import pytest

from helpers import configured, same_weights
from peanobench import Task
from peanobench.sweep import job
from peanobench.tasks.dyck1 import Dyck1

CELL = "method=self_training model=lstm tuned=none task.examples=2000 task.test_examples=200"
BRIEF = "depth=2 horizon=5 train.max_steps=400 method.steps=20 method.examples=50"


def run(overrides, seeds=(0,)):
    return job.train_and_score(configured(*f"{CELL} {overrides}".split()), list(seeds))


def test_it_takes_an_lstm_further_than_its_labels_do():
    def reaches(method):
        return [record["reach"] for record, _ in run(f"method={method} horizon=10", range(4))]

    assert reaches("self_training").count(10) >= 2 > reaches("erm").count(10)


@dataclass
class Above(Task):
    """Changes the examples of the levels above 2."""

    change: object
    space = Dyck1.space

    def sample(self, level, n, rng):
        batch = Dyck1().sample(level, n, rng)
        return self.change(batch) if level > 2 else batch


def test_it_learns_from_the_inputs_above_the_depth_and_never_from_their_labels(monkeypatch):
    def trained(change):
        monkeypatch.setattr(job, "build_task", lambda _: Above(change))
        ((record, state),) = run(f"{BRIEF} method.confidence=0 method.steps=300")
        assert record["track"] == "transductive"
        return state

    usual = trained(lambda batch: batch)
    flipped = trained(lambda batch: replace(batch, targets=1 - batch.targets, kinds=None))
    shorter = trained(lambda batch: replace(batch, inputs=batch.inputs[:, :6]))
    assert same_weights(usual, flipped)
    assert not same_weights(usual, shorter)


@pytest.mark.parametrize(("confidence", "kept"), [(0, {"3": 50, "4": 50, "5": 50}), (1, {})])
def test_it_goes_on_while_it_keeps_enough_and_counts_its_steps(confidence, kept):
    ((record, _),) = run(f"{BRIEF} train.max_steps=50 method.confidence={confidence}")
    assert record["report"]["self_training"]["kept"] == kept
    assert record["steps"] == 50 + 20 * len(kept)


def test_rounds_that_lose_the_true_labels_are_not_answered_with(monkeypatch):
    def all_wrong(space, network, inputs):
        return replace(Dyck1().sample(2, 50, np.random.default_rng(0)), targets=np.ones(50, int))

    monkeypatch.setattr("peanobench.methods.self_training.pseudo_labels", all_wrong)
    keys = f"{BRIEF} train.max_steps=3000 method.confidence=0 method.steps=200"
    ((record, state),), ((_, first),) = run(keys), run(f"{keys} method.last_level=2")
    assert record["report"]["self_training"]["kept_level"] == 2
    assert same_weights(state, first)


def test_a_seed_does_not_depend_on_the_others():
    (_, alone), (_, together) = run(BRIEF, [1])[0], run(BRIEF, [0, 1, 2])[1]
    assert same_weights(alone, together)
