"""Pairing runs by sample size, and the known answers of the theory."""

import numpy as np
import pytest

from peanobench.evaluation.datasets import Datasets
from peanobench.reporting.efficiency import Transfer, summarise_transfers, transfers
from peanobench.reporting.efficiency_figure import efficiency_figure
from peanobench.reporting.reproduction import learned_thresholds
from peanobench.tasks.dyck1 import Dyck1


def test_a_smaller_training_set_is_part_of_a_larger_one():
    datasets = Datasets(Dyck1(), "dyck1", 1, 500, 10)
    few, more = (datasets.training_sets(0, {3: size})[3] for size in (10, 100))
    assert np.array_equal(few.inputs, more.inputs[:10])


def test_only_seeds_that_both_runs_finished_are_paired():
    def record(seed, risk, status="ok"):
        config = {"task": {"test_examples": 100}}
        return {"seed": seed, "status": status, "depth": 2, "risk": {"2": risk}, "config": config}

    runs = {
        (5, 0): [record(0, 0.4), record(1, 0.2), record(2, 0.9)],
        (5, 8): [record(1, 0.0), record(2, None, "failed"), record(3, 0.5)],
        (6, 8): [record(1, 0.1)],
    }
    surface = transfers(runs)
    assert surface == {(5, 8): Transfer([0.2], [0.0], 100)}
    text = summarise_transfers("title", surface)
    assert "40.00*" in text
    assert "half an error" in text
    assert efficiency_figure(r"$\no such math$", surface, "png").startswith(b"\x89PNG")


def test_the_simulated_learner_falls_short_of_the_threshold_as_calculated():
    # The largest of n points below z is on average (1 - (1 - z)^(n + 1)) / (n + 1) below it.
    thresholds = learned_thresholds(np.full(20_000, 0.5), 3, np.random.default_rng(0))
    assert thresholds.mean() == pytest.approx(0.5 - (1 - 0.5**4) / 4, abs=0.005)
