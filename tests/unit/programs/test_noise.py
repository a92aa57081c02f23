"""Making labels wrong, and telling such errors from a program's own."""

from fractions import Fraction
from itertools import combinations
from math import comb, log2

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from helpers import task_of
from peanobench import Batch, Space, pad_words
from peanobench.data import PAD
from peanobench.evaluation.datasets import Datasets
from peanobench.metrics.stats import binomial_tail
from peanobench.programs import language as lang
from peanobench.programs import noise
from peanobench.programs.examples import Examples, error_bits
from peanobench.utils import stream
from program_helpers import FORWARDS, pass_of, program_of

PARITY = Space("word", tuple("01"), tuple("01"))
SUM = {
    "1": (lang.KEEP, lang.NOTHING, lang.REGISTERS, lang.ONE, lang.ONE),
    lang.END: (lang.KEEP, lang.REGISTER),
}
RIGHT = program_of(PARITY, pass_of(PARITY, lang.Wiring(FORWARDS), SUM, registers=1))


def examples(is_wrong, seed=0):
    rng, data = stream(seed), {}
    for level in 1, 2, 3:
        words = [rng.integers(2, size=rng.integers(3, 16)) for _ in range(500)]
        labels = [(word.sum() + is_wrong(word, level, rng.random())) % 2 for word in words]
        data[level] = Batch(pad_words(words), np.array(labels))
    return Examples.of(PARITY, data)


@pytest.mark.parametrize("name", ["dyck1", "counting", "addition", "mazes"])
def test_that_share_of_training_labels_is_wrong_and_all_else_is_as_it_was(name):
    task = task_of(name)
    clean, noisy = (Datasets(task, name, 1, 1000, 50, label_noise=rate) for rate in (0, 0.2))
    before, after = (each.training(3, 2)[2] for each in (clean, noisy))
    assert np.array_equal(before.inputs, after.inputs)
    assert np.array_equal(before.targets == PAD, after.targets == PAD)
    changed = (before.targets != after.targets)[before.targets != PAD]
    assert changed.mean() == pytest.approx(0.2, abs=0.04)
    assert after.targets.max() <= before.targets.max()
    assert np.array_equal(clean.test(2).targets, noisy.test(2).targets)


def test_true_noise_passes_whether_its_rate_is_given_or_not():
    for seed in range(10):
        own = examples(lambda word, level, chance: chance < 0.05, seed)
        assert [noise.Noise(rate, 0.15).objection(RIGHT, own) for rate in (0.05, None)] == [
            None
        ] * 2


@pytest.mark.parametrize(
    ("is_wrong", "rate", "objection"),
    [
        (lambda word, level, chance: chance < 0.05, 0.02, "more than the 0.02"),
        (lambda word, level, chance: chance < 0.2, None, "more than the 0.15"),
        (lambda word, level, chance: level == 3 and chance < 0.1, 0.05, "at level 3"),
        (lambda word, level, chance: len(word) > 12 and chance < 0.2, 0.05, "on long inputs"),
        (lambda word, level, chance: word.sum() % 2 and chance < 0.1, None, "it answers '1'"),
        (lambda word, level, chance: word.tolist() == [0, 1, 0] or chance < 0.03, 0.05, "copies"),
    ],
)
def test_errors_with_a_pattern_are_not_taken_for_noise(is_wrong, rate, objection):
    assert objection in noise.Noise(rate, 0.15).objection(RIGHT, examples(is_wrong))


def test_a_few_errors_are_noise_only_if_a_rate_is_given():
    own = examples(lambda word, level, chance: len(word) == 15 and chance < 0.02)
    assert 0 < own.missed(RIGHT).sum() < 4
    assert "too few" in noise.Noise(None, 0.15).doubt(RIGHT, own)
    assert noise.Noise(0.01, 0.15).doubt(RIGHT, own) is None


@given(st.integers(1, 30), st.integers(0, 30), st.integers(1, 9))
def test_the_binomial_tail_is_the_exact_sum(trials, successes, tenths):
    p, counts = Fraction(tenths, 10), range(successes, trials + 1)
    exact = sum(comb(trials, k) * p**k * (1 - p) ** (trials - k) for k in counts)
    assert binomial_tail(successes, trials, float(p)) == pytest.approx(exact, abs=1e-9)


@given(st.lists(st.tuples(st.booleans(), st.booleans()), min_size=1, max_size=9))
def test_fishers_test_is_the_share_of_all_groups_with_as_many_errors(rows):
    wrong, group = np.array(rows).T
    counts = [sum(each) for each in combinations(wrong.tolist(), group.sum())]
    share = np.mean(np.array(counts) >= (wrong & group).sum())
    assert noise._fisher(wrong, group, np.ones_like(wrong)) == pytest.approx(share)


def test_errors_cost_their_places_and_their_right_labels():
    assert error_bits(100, 5)[:4] == pytest.approx([log2(comb(100, e) * 4**e) for e in range(4)])
