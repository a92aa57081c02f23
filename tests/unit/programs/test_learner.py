"""The search, on tasks whose answers are known, and what it says of its results."""

import logging
from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from helpers import levels_of, risk_on, task_of
from peanobench import Batch, Space, pad_words
from peanobench.evaluation.datasets import Datasets
from peanobench.programs import ProgramLearner, budget, hypothesis_of
from peanobench.slots import Slots, Slotted
from peanobench.utils import stream

BITS = Space("word", tuple("01"), tuple("01"))
QUICK = ProgramLearner(max_work=60)


@cache
def datasets(name, examples=200, noise=0.0, decoding="slots"):
    task = task_of(name)
    if task.space.form == "seq2seq":
        slots, _ = Slots.fitting(task.sample(k, 200, stream(k)) for k in (1, 2, 3, 4, 30))
        task = Slotted(task, slots, decoding)
    return Datasets(task, name, 1, examples, 100, label_noise=noise)


def learned(sets, depth=4, declared=True, **keys):
    """The outcome, and the risk at level 30."""
    space, noise = sets.task.space, sets.label_noise * declared
    found = ProgramLearner(**keys).learn(space, sets.training(0, depth), 0, noise)
    return found, risk_on(hypothesis_of(found.value, space, 30), sets.test(30))


def bits(answer, levels=(1, 2, 3, 4), n=200):
    """`answer(word, level)` labels random words, which are longer at higher levels."""
    data = {}
    for level in levels:
        rng = stream(level)
        words = [rng.integers(2, size=rng.integers(1, 4 * level + 3)) for _ in range(n)]
        data[level] = Batch(pad_words(words), np.array([int(answer(w, level)) for w in words]))
    return data


@pytest.mark.parametrize("name", ["reverse", "addition", "counting", "dyck1", "bucket_sort"])
def test_one_fixed_program_is_checked_and_right_far_above_its_levels(name):
    found, risk = learned(datasets(name))
    assert (found.report["verdict"], found.failed_stage, risk) == ("checked", None, 0)
    assert found.value.is_fixed


@pytest.mark.parametrize(
    ("name", "step"), [("modulo", "pooled"), ("repeat", "pooled"), ("rotate", "differences")]
)
def test_a_rule_that_changes_gets_a_step_of_one(name, step):
    found, risk = learned(datasets(name), step=step, max_work=600)
    assert (found.report["verdict"], found.report["fixed_program"], risk) == ("checked", False, 0)
    assert "The step adds 1 to K" in found.report["rule"][-1]


def test_without_a_step_a_rule_that_changes_is_a_failure():
    found, risk = learned(datasets("modulo"), max_work=60)
    assert (found.failed_stage, found.report["verdict"]) == ("program", "refuted")
    assert risk > 0.5


@pytest.mark.parametrize("declared", [True, False])
def test_under_noise_a_right_program_is_only_consistent(declared):
    found, risk = learned(datasets("counting", 100, 0.05), declared=declared, max_work=200)
    assert (found.report["verdict"], found.failed_stage, risk) == ("consistent", None, 0)
    assert found.report["error_rate"] == pytest.approx(0.05, abs=0.015)
    assert ("the given rate" if declared else "an estimated rate") in found.report["grounds"]


def test_a_change_at_the_held_out_level_is_not_passed_as_checked_or_as_noise():
    data = bits(lambda word, level: (word.sum() + (len(word) > 16)) % 2)
    found = QUICK.learn(BITS, data, 0)
    assert (found.failed_stage, found.report["verdict"]) == ("program", "refuted")
    assert "gather at level 4" in found.reason


def test_one_level_cannot_be_checked_nor_can_a_level_with_no_new_input():
    data = bits(lambda word, level: word.sum() % 2, levels=[1])
    for given in data, {1: data[1], 2: data[1]}:
        found = QUICK.learn(BITS, given, 0)
        assert (found.failed_stage, found.report["verdict"]) == ("program", "unchecked")


def test_random_labels_have_no_program_and_the_search_keeps_to_its_budget(monkeypatch, caplog):
    rng = stream("labels")
    monkeypatch.setattr(budget, "SECONDS_BETWEEN_NOTICES", 0)
    with caplog.at_level(logging.INFO, "peanobench"):
        found = QUICK.learn(BITS, bits(lambda word, level: rng.integers(2)), 0)
    assert (found.value, found.failed_stage) == (None, "program")
    assert found.report["verdict"] == "not found"
    assert 60 <= found.report["work"] <= 1.2 * 90
    assert "% of the budget spent" in caplog.text
    assert risk_on(hypothesis_of(None, BITS, 1), bits(lambda word, level: 0)[1]) == 1


def test_the_same_seed_finds_the_same_and_names_do_not_matter():
    task = task_of("dyck1")
    data, renamed = levels_of(task, 3, 60), replace(task.space, symbols=("x", "y"))
    first, second = (QUICK.learn(space, data, 5).value for space in (task.space, renamed))
    assert np.array_equal(first.passes[0].table, second.passes[0].table)


def test_a_language_is_found_also_if_its_first_label_is_the_one_that_accepts():
    def swapped(batch):
        return Batch(batch.inputs, 1 - batch.targets)

    sets = datasets("dyck2", 100, 0.02)
    data = {level: swapped(each) for level, each in sets.training(0, 4).items()}
    found = ProgramLearner(max_work=1000).learn(sets.task.space, data, 0, 0.02)
    assert found.report["rule"][-1] == '  In any other case: stop and write "1".'
    assert risk_on(hypothesis_of(found.value, sets.task.space, 9), swapped(sets.test(9))) == 0


def test_answers_that_are_all_empty_are_no_crash():
    task = Slotted(task_of("reverse"), Slots(1, 1))
    empty = task.for_training(Batch(*[pad_words([[]] * 5)] * 2))
    assert QUICK.learn(task.space, {1: empty, 2: empty}, 0).failed_stage == "program"
