from dataclasses import replace
from functools import partial
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from helpers import dyck, encode
from peanobench import BadInput, Batch
from peanobench.config.schema import EvalConfig, levels_to_test
from peanobench.evaluation.datasets import DatasetCache, Datasets
from peanobench.evaluation.evaluator import Evaluator
from peanobench.evaluation.overlap import FixedAnswers, Repeats
from peanobench.method import OutOfReach
from peanobench.metrics.generalisation import degradation, reach
from peanobench.tasks.copying import Echo
from peanobench.tasks.dyck1 import Dyck1
from peanobench.tasks.seasons import Seasons
from toy_tasks import Invert, Reverse


class Given:
    def __init__(self, at, **stages):
        self.at, self.stages = at, lambda: stages


def score(task, fitted, depth=2, horizon=6, **keys):
    datasets = Datasets(task, "toy", 1, examples=500, test_examples=40)
    config = EvalConfig(decay=1.0, reach_threshold=0.01, exact_level=20, **keys)
    evaluator = Evaluator(datasets, depth, horizon, config)
    return evaluator.score({0: fitted}, {0: datasets.training(0, depth)})[0]


def test_degradation_by_hand():
    risk = {1: 0.9, 2: 0.9, 3: 0.1, 4: 0.2, 5: 0.6}
    assert degradation(risk, depth=2) == pytest.approx(0.3)
    assert degradation(risk, depth=2, decay=0.5) == pytest.approx((0.1 + 0.1 + 0.15) / 1.75)
    assert degradation({2: 0.0, 3: 0.0, 7: 0.8}, depth=1) == pytest.approx(2.0 / 6)
    with pytest.raises(ValueError, match="above depth 5"):
        degradation(risk, depth=5)


def test_reach_ends_at_the_first_level_that_fails():
    assert reach({1: 0.0, 2: 0.009, 3: 0.01, 4: 0.0}) == 2
    assert reach({1: 0.5, 2: 0.0}) == 0


@pytest.mark.parametrize(("depth", "horizon"), [(4, 52), (4, 69), (1, 1000), (100, 10_000)])
def test_tested_levels_cover_training_and_the_horizon(depth, horizon):
    levels = levels_to_test(depth, horizon)
    assert levels[: depth + 32] == list(range(1, depth + 33))
    assert levels[-1] == horizon
    assert len(levels) <= depth + 64


@given(st.integers(1, 100), st.integers(1, 2000), st.integers(2, 64))
def test_a_geometric_choice_has_that_many_levels_from_the_first_unseen_to_the_horizon(
    depth, above, count
):
    levels = levels_to_test(depth, depth + above, count)
    assert levels == sorted(set(levels))
    assert levels[: depth + 1] == list(range(1, depth + 2))
    assert (len(levels), levels[-1]) == (depth + min(count, above), depth + above)


def test_the_measures_interpolate_between_the_levels_that_are_tested():
    """Levels 2, 4 and 8 have the risks 0, 1 and 1. A quarter of level 4's labels are wrong."""

    def at(level):
        def hypothesis(words):
            right = Echo().reference(level)(words)
            wrong = {4: np.arange(right.shape[1]) == 0, 8: True}.get(level, False)
            return np.where(wrong, (right + 1) % 3, right)

        return hypothesis

    class ThreeLetters(Echo):
        def sample(self, level, n, rng):
            words = rng.integers(2, size=(n, 3))
            return Batch(words, self.reference(level)(words))

    scores = score(ThreeLetters(), Given(at), depth=1, horizon=8, unseen_levels=3)
    assert scores["risk"] == {1: 0, 2: 0, 4: 1, 8: 1}
    assert scores["dgr"] == pytest.approx((0 + 0.5 + 5) / 7)
    assert scores["token_accuracy"] == pytest.approx(
        (1 + 7 / 8 + 3 / 4 + 9 / 16 + 6 / 16 + 3 / 16) / 7
    )


def test_fixed_answers_by_hand():
    words = encode(["()", "()", "(", ")"])
    sets = {1: Batch(words, [1, 1, 0, 0]), 2: Batch(encode(["()", "(", "(("]), [0, 0, 1])}
    assert FixedAnswers.of(Dyck1.space, sets) == FixedAnswers(shared=5, wrong={1: 0, 2: 1})


@pytest.mark.parametrize(("depth", "is_told"), [(1, True), (2, False)])
def test_inputs_that_recur_are_no_caveat_once_their_answers_are_seen_to_change(depth, is_told):
    scores = score(Seasons(), Given(Seasons().reference), depth)
    assert ("unseen_overlap" in scores) == is_told


def test_a_model_that_stops_growing_misses_exactly_the_deeper_positives():
    def at(level):
        if level > 4:
            raise OutOfReach("no more", dyck(4), 2)
        return dyck(level)

    scores = score(Dyck1(), Given(at, fixed=dyck(2)))
    assert scores["risk"] == {1: 0, 2: 0, 3: 0, 4: 0, 5: 0.5, 6: 0.5}
    assert (scores["dgr"], scores["reach"], scores["length_control"]) == (0.25, 4, 0)
    assert {kind: risk[6] for kind, risk in scores["risk_by_kind"].items()} == {
        "valid": 1,
        "order": 0,
        "count": 0,
    }
    assert scores["exact"] == {level: level <= 4 for level in (1, 2, 3, 4, 5, 6, 20)}
    assert (scores["stages"]["fixed"]["dgr"], scores["stages"]["fixed"]["reach"]) == (0.5, 2)


def test_exactness_sees_what_the_test_set_cannot():
    scores = score(Dyck1(), Given(lambda level: dyck(50)))
    assert scores["dgr"] == 0
    assert not any(scores["exact"].values())


def test_the_length_control_catches_a_failure_on_length():
    def short_only(inputs):
        return dyck(99)(inputs) * ((inputs >= 0).sum(axis=1) <= 20)

    scores = score(Dyck1(), Given(lambda level: short_only), horizon=20)
    assert (scores["risk"][2], scores["length_control"]) == (0, 0.5)


def test_on_a_grid_one_wrong_cell_makes_the_example_wrong():
    def slips_on_large_grids(inputs):
        outputs = 1 - inputs
        outputs[:, 3:4, 0] ^= 1
        return outputs

    scores = score(Invert(), Given(lambda level: slips_on_large_grids))
    assert (scores["risk"][3], scores["risk"][4]) == (0, 1)
    assert scores["position_accuracy"][4] == 15 / 16
    assert (scores["length_control"], scores["exact"]) == (None, {})


@pytest.mark.parametrize(("filler", "risk"), [(2, 0), (0, 1)])
def test_a_sequence_is_scored_up_to_and_including_its_end(filler, risk):
    def backwards(inputs):
        return np.pad(inputs[:, ::-1], [(0, 0), (0, 12 - inputs.shape[1])], constant_values=filler)

    assert score(Reverse(), Given(lambda level: backwards))["dgr"] == risk


def test_outputs_of_the_wrong_shape_are_not_broadcast():
    with pytest.raises(BadInput, match="shape"):
        score(Dyck1(), Given(lambda level: lambda inputs: np.zeros((len(inputs), 1), int)))


def test_overlap_goes_by_content_whatever_the_padding():
    def batch(*words):
        return Batch(encode(words), np.zeros(len(words), int))

    training = {1: batch("()", ""), 2: batch("(())()()", "((")}
    tests = {1: batch("()", "((", "(", "(())"), 2: batch("(())()()")}
    assert Repeats(Dyck1.space, {0: training}).overlap(0, tests) == {1: 0.5, 2: 1}


def test_data_depends_on_version_seed_and_level_alone():
    def inputs(batch):
        return batch.inputs.tolist()

    first, revised = (Datasets(Dyck1(), "dyck1", version, 50, 50) for version in (1, 2))
    assert inputs(first.training(0, 2)[2]) == inputs(first.training(0, 4)[2])
    assert inputs(first.training(0, 2)[2]) != inputs(first.training(1, 2)[2])
    assert inputs(first.test(3)) == inputs(first.test(3)) != inputs(revised.test(3))


def test_a_kept_set_is_drawn_once_and_cannot_be_spoiled_and_memory_is_bounded():
    drawn, cache = [], DatasetCache(most_bytes=2 * 9000)
    noise = np.random.default_rng(0).integers(2**62, size=1000)

    def get(task, level):
        def draw():
            drawn.append((task, level))
            return Batch(np.full((1000, 1), level), noise)

        batch = cache.get(task, level, draw)
        assert (batch.inputs == level).all()
        batch.inputs[:] = -1

    for task, level in product("aaba", (1, 2, 3)):
        get(task, level)
    assert "".join(f"{task}{level} " for task, level in drawn) == "a1 a2 a3 a3 b1 b2 b3 a1 a2 a3 "


def test_kept_sets_are_those_that_would_be_drawn():
    plain = Datasets(Dyck1(), "dyck1", 1, 50, 50)
    keeping = replace(plain, cached=partial(DatasetCache().get, "dyck1"))
    for seed, level, size in [*product((0, 1), (1, 2), (0, 1, 50))] * 2:
        drawn, kept = (
            [vars(sets.training_sets(seed, {level: size})[level]), vars(sets.test(level))]
            for sets in (plain, keeping)
        )
        np.testing.assert_equal(kept, drawn)
