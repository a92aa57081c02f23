"""The measures, against cases worked by hand."""

import doctest
import math
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from helpers import ROOT
from peanobench import metrics

TWO = {"alone": [0.2, 0.4], "matrix": [[0.2, 0.5], [0.4, 0.1]]}
THREE = {"alone": [0.1, 0.3, 0.4], "matrix": [[0.1, 0.5, 0.5], [0.05, 0.2, 0.4], [0.2, 0.1, 0.1]]}


def test_two_levels_by_hand():
    assert metrics.forward_efficiency(**TWO).by_level == pytest.approx([1, 4])
    assert metrics.backward_efficiency(TWO["matrix"]).by_level == pytest.approx([0.5, 1])
    overall = metrics.continual_efficiency(**TWO)
    assert overall.by_level == pytest.approx([0.5, 4])
    assert (overall.value, overall.log) == pytest.approx((2.25, math.log(2.25)))
    assert (overall.learns, overall.weak, overall.strong) == (True, True, False)
    lopsided = metrics.continual_efficiency(**TWO, weights=[0.9, 0.1])
    assert (lopsided.value, lopsided.learns, lopsided.weak) == (pytest.approx(0.85), False, True)
    lifelong = metrics.lifelong_efficiency(**TWO, weights=[[0.5, 0], [0.25, 0.25]])
    np.testing.assert_allclose(lifelong.by_level, [[1, 0.8], [0.5, 4]])
    assert lifelong.value == pytest.approx(0.5 + 0.125 + 1)
    assert metrics.forgetting(TWO["matrix"]) == pytest.approx(0.2)


def test_three_levels_by_hand():
    assert metrics.forward_efficiency(**THREE).by_level == pytest.approx([1, 1.5, 4])
    assert metrics.backward_efficiency(THREE["matrix"]).by_level == pytest.approx([0.5, 2, 1])
    assert metrics.continual_efficiency(**THREE).value == pytest.approx((0.5 + 3 + 4) / 3)
    # Level 1 rose by 0.15 from its best, and level 2 fell by 0.1.
    assert metrics.forgetting(THREE["matrix"]) == pytest.approx(0.025)
    together = metrics.multitask_efficiency(THREE["alone"], [0.05, 0.1, 0.1], [0.5, 0.25, 0.25])
    assert (together.value, together.strong) == (pytest.approx(1 + 0.75 + 1), True)
    new = metrics.meta_efficiency(THREE["alone"], [0.1, 0.3, 0.8], [0, 0, 1])
    assert (new.value, new.learns, new.weak) == (pytest.approx(0.5), False, False)


def test_efficiency_is_a_ratio_of_means_and_pairs_seeds_by_their_keys():
    assert metrics.learning_efficiency([0.5, 0.5], [0.1, 0.7]) == pytest.approx(1.25)
    gains = metrics.weak_ood_learnability({3: 0.2, 7: 0.6}, {7: 0.5, 3: 0.1})
    assert (gains.successes, gains.seeds) == (2, 2)


@given(st.data(), st.integers(1, 4), st.integers(1, 4))
def test_forward_times_backward_is_overall_and_finite_even_with_no_errors(data, seeds, levels):
    errors = st.sampled_from([0, 0, 1, 30, 1000])
    alone = data.draw(arrays(int, (seeds, levels), elements=errors)) / 1000
    matrix = data.draw(arrays(int, (seeds, levels, levels), elements=errors)) / 1000
    forward, backward = (
        metrics.forward_efficiency(alone, matrix),
        metrics.backward_efficiency(matrix),
    )
    overall = metrics.continual_efficiency(alone, matrix)
    np.testing.assert_allclose(forward.by_level * backward.by_level, overall.by_level)
    assert math.isfinite(overall.log)
    assert overall.weak or not overall.strong


def test_no_errors_count_as_half_of_one():
    assert metrics.learning_efficiency([0, 0], [0, 0]) == 1
    assert metrics.learning_efficiency([0.1, 0.1], [0, 0], examples=100) == pytest.approx(40)
    assert metrics.learning_efficiency([0, 0], [0.01, 0], examples=100) == pytest.approx(0.5)
    assert not metrics.multitask_efficiency([0, 0], [0, 0]).weak


def test_an_interval_covers_the_true_efficiency_about_as_often_as_it_says():
    rng = np.random.default_rng(0)
    draws = (rng.choice([0.1, 0.7], size=60) for _ in range(40))
    intervals = [
        metrics.efficiency_interval(np.full(60, 0.5), each, confidence=0.8) for each in draws
    ]
    assert 26 <= sum(low <= 1.25 <= high for low, high in intervals) <= 38


def test_learnability_by_hand():
    ten = metrics.inductive_learnability([0.5] * 10, [0] * 10, epsilon=0.4)
    assert ten.lower_bound == pytest.approx(0.7411, abs=1e-4)
    assert (ten.estimate, ten.shown(0.3), ten.shown(0.25)) == (1, True, False)
    assert metrics.inductive_learnability([0.3, 0.3], [0.2, 0.21], 0.1).successes == 1
    assert metrics.weak_ood_learnability([0.5] * 3, [0.4, 0.5, 0.6]).successes == 1
    assert metrics.strong_ood_learnability([0.2, 0.25, 0.3], 0.1, best_risk=0.2).successes == 2


@given(st.integers(1, 60), st.integers(0, 60))
def test_the_binomial_bound_leaves_five_percent_in_the_tail(successes, failures):
    n = successes + failures
    p = metrics.binomial_lower_bound(successes, n)
    tail = sum(math.comb(n, k) * p**k * (1 - p) ** (n - k) for k in range(successes, n + 1))
    assert tail == pytest.approx(0.05)


def test_degradation_and_reach_take_arrays_and_the_risks_of_a_record():
    risks = [0, 0.005, 0.2, 0.6]
    for risk in risks, {str(level): each for level, each in enumerate(risks, start=1)}:
        assert metrics.degradation(risk, depth=2) == pytest.approx(0.4)
        assert metrics.degradation(risk, depth=2, weights=[0.75, 0.25]) == pytest.approx(0.3)
        assert metrics.reach(risk) == 2


REFUSED = {
    "sum to 1.1": lambda: metrics.continual_efficiency(**TWO, weights=[0.5, 0.6]),
    "sum to 2": lambda: metrics.degradation([0, 0.1, 0.2], 1, weights=[1, 1]),
    "negative": lambda: metrics.multitask_efficiency([0.1, 0.1], [0.1, 0.1], [1.5, -0.5]),
    "must have": lambda: metrics.lifelong_efficiency(**TWO, weights=[0.5, 0.5]),
    "unpaired seeds: without has 2": lambda: metrics.learning_efficiency([0.1, 0.2], [0.1]),
    "lacks seed 2": lambda: metrics.inductive_learnability({1: 0.5}, {2: 0.1}, 0.1),
    "without is empty": lambda: metrics.learning_efficiency([], []),
    "risk is empty": lambda: metrics.reach({}),
    "with_source has NaN": lambda: metrics.weak_ood_learnability([0.1], [math.nan]),
    "risk has NaN": lambda: metrics.degradation([0.1, None], 1),
    "share from 0 to 1": lambda: metrics.strong_ood_learnability([45], 0.1),
    "one for each": lambda: metrics.forgetting([[0.1, 0.2, 0.3], [0.1, 0.2, 0.3]]),
    "two stages": lambda: metrics.forgetting([[0.1]]),
    "rows of one length": lambda: metrics.backward_efficiency([[0.1], [0.1, 0.2]]),
    "alone has 3 levels": lambda: metrics.forward_efficiency(THREE["alone"], TWO["matrix"]),
    "two seeds": lambda: metrics.efficiency_interval([0.2], [0.1]),
    "true number": lambda: metrics.learning_efficiency([0], [1e-6]),
    "11 successes": lambda: metrics.binomial_lower_bound(11, 10),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_bad_input_is_refused_with_its_cause(cause):
    with pytest.raises(ValueError, match=cause):
        REFUSED[cause]()


def test_the_measures_need_neither_torch_nor_hydra():
    script = "import sys, peanobench.metrics; print({'torch', 'hydra'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"


def test_the_example_in_the_docs_runs_as_shown():
    failed, tried = doctest.testfile(str(ROOT / "docs/leaderboard.md"), module_relative=False)
    assert (failed, tried) == (0, 7)


@pytest.mark.parametrize("name", metrics.__all__)
def test_the_example_in_each_docstring_runs_as_shown(name):
    runner = doctest.DocTestRunner()
    for example in doctest.DocTestFinder().find(getattr(metrics, name), globs=vars(metrics).copy()):
        runner.run(example)
    assert runner.tries > 0
    assert runner.failures == 0
