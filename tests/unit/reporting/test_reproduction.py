"""The settings and counts that the papers' tables rest on."""

from math import log2

import pytest

from helpers import encode
from peanobench import Batch
from peanobench.reporting import reproduction
from peanobench.sweep.plan import plan_of


def test_the_runs_have_the_papers_settings():
    plan = plan_of(reproduction.EXPERIMENT)
    for each in (planned.config for planned in plan):
        train, model = each.train, each.model
        steps = 10_000 if each.method.name == "finetune" else 15_000
        assert (train.max_steps, train.early_stop, train.batch_size) == (steps, False, 32)
        assert (train.learning_rate, train.weight_decay) == (0.01, 0.01)
        assert (model.name, model.arguments["hidden"], each.task.examples) == ("rnn", 16, 100_000)
    assert {tuple(each.ids) for each in plan} == {(0, 1, 2, 3, 4)}
    inducers = [each.config.method.arguments.get("inducer") for each in plan]
    assert {(each["hidden"], each["steps"]) for each in inducers if each} == {(64, 300)}


def test_a_word_of_a_lower_level_is_not_counted_again():
    samples = [["()", "()"], ["()", "(())", "(("], ["(())", "((()))"]]
    found = reproduction.entropies(Batch(encode(each), [0] * len(each)) for each in samples)
    assert found["non-cumulative"] == [0, 1, 0]
    assert found["cumulative"] == pytest.approx([0, 1.5, log2(5) - 0.4])
