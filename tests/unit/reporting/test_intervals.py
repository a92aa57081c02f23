"""Intervals and ranks, against answers worked out in other ways."""

from itertools import product
from statistics import fmean

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from peanobench.reporting.leaderboard.ranking import Score, mean_score, overall_score, rank_scores

SCORES = st.lists(st.floats(0, 1), min_size=2, max_size=30)


def of(scores):
    return mean_score(dict(enumerate(scores)))


def test_a_split_outcome_is_wide_and_one_seed_has_no_interval():
    # Of five draws, none is a 1 with chance 1.0%, at most one with 8.7%, and all with 7.8%.
    assert of([0, 0, 1, 1, 1]) == Score(0.6, (0.2, 1.0), 5)
    assert of([0.3]) == Score(0.3, None, 1)
    assert of([0.1] * 7) == Score(0.1, (0.1, 0.1), 7)


def test_it_agrees_with_all_the_resamples_written_out():
    first, second = [0.1, 0.15, 0.4, 0.9], [0.0, 0.3, 0.35]
    means = [[fmean(draw) for draw in product(each, repeat=len(each))] for each in (first, second)]
    exact = np.quantile([fmean(pair) for pair in product(*means)], [0.025, 0.975])
    ours = overall_score([("a", dict(enumerate(first))), ("b", dict(enumerate(second)))])
    assert ours.interval == pytest.approx(exact, abs=0.01)
    assert (ours.mean, ours.n) == (pytest.approx((1.55 / 4 + 0.65 / 3) / 2), 3)


def test_many_seeds_give_the_normal_interval():
    scores = np.random.default_rng(0).random(400)
    low, high = of(scores.tolist()).interval
    assert (high - low) / 2 == pytest.approx(1.96 * scores.std() / 20, rel=0.04)


@given(SCORES)
def test_an_interval_holds_the_mean_and_ignores_the_order_of_seeds(scores):
    score = of(scores)
    low, high = score.interval
    assert min(scores) - 1e-9 <= low <= score.mean <= high <= max(scores) + 1e-9
    assert of(scores[::-1]) == score


def test_more_depths_neither_weigh_more_nor_count_as_more_seeds():
    split, steady = dict(enumerate([0, 0, 1, 1, 1])), dict.fromkeys(range(5), 0)
    once = overall_score([("a", split), ("b", steady)])
    assert overall_score([("a", split)] * 4 + [("b", steady)]) == once == Score(0.3, (0.1, 0.5), 5)


def test_ties_are_with_the_best_of_a_group_and_do_not_chain():
    spans = [(0, 0), (0, 0), (0.1, 0.3), (0.25, 0.45), (0.4, 0.6), (0.9, 1)]
    ranks = rank_scores([Score(fmean(span), span, 5) for span in spans])
    assert list(map(str, ranks)) == ["=1", "=1", "=3", "=3", "5", "6"]
