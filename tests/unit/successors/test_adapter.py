"""The adapter, and the warm starts and snapshots that it learns from."""

from copy import deepcopy

import numpy as np
import pytest
import torch

from helpers import encode, fitted, request_for, trainer_for
from peanobench.data import wrong_examples
from peanobench.methods.inductive import OnWeights
from peanobench.successors.adapter import Adapter, AdapterSuccessor, LowRankChange, stacked
from peanobench.tasks.dyck1 import Dyck1
from peanobench.training import train_batched
from peanobench.utils import stream
from planted_adapter import recover

TASK = Dyck1()
DATA = {level: TASK.sample(level, 1000, stream(level)) for level in (1, 2, 3)}


def successor(**changes):
    keys = {
        "rank": 4,
        "adaptive": True,
        "label_share": 1.0,
        "steps": 1000,
        "batch_size": 32,
        "learning_rate": 0.01,
        "weight_decay": 0.0,
    }
    return AdapterSuccessor(**keys | changes)


def errors(hypothesis, batch):
    return wrong_examples(hypothesis(batch.inputs), batch.targets).sum()


@pytest.fixture(scope="module")
def adapted():
    def method():
        return OnWeights(inducer=successor(), snapshots=2)

    return fitted(method, trainer_for(TASK.space), {0: DATA})[0]


def test_a_planted_constant_step_is_recovered_far_beyond_the_training_levels():
    far = recover(0, scaling=False, rank=2, label_share=0, adaptive=False)[50]
    assert far.weight_error < 0.01
    assert far.agreement > 0.98 > 0.7 > far.agreement_of_h_k


def test_from_labels_alone_it_learns_the_training_steps_of_dyck1(adapted):
    first, second, step = adapted.at(1), adapted.at(2), adapted.state["successor"]
    assert errors(first, DATA[2]) > 100
    for model, times in (first, 2), (second, 1):
        assert errors(successor().advance(step, model, times), DATA[3]) <= 20


@pytest.mark.parametrize("shape", [(7, 5), (7,)])
def test_a_change_starts_at_nothing_and_keeps_to_its_rank(shape):
    torch.manual_seed(0)
    weight = torch.randn(shape)
    change = LowRankChange(7, weight[0].numel(), rank=2, adaptive=True)
    assert torch.equal(change(weight), weight)
    for parameter in change.parameters():
        torch.nn.init.normal_(parameter)
    difference = (change(weight) - weight).view(7, -1)
    assert torch.linalg.matrix_rank(difference, atol=1e-4) == len(shape)


def test_stacked_changes_learn_as_they_would_one_by_one():
    torch.manual_seed(0)
    shapes = {"small": (7, 5), "bias": (9,), "scalar": (), "cube": (2, 3, 4), "large": (3, 70)}
    weights = {name: torch.randn(shape) for name, shape in shapes.items()}
    adapter = Adapter(weights, rank=2, adaptive=True)
    groups = stacked(together := deepcopy(adapter), weights)
    assert len(groups) == 2

    def by_groups(weights, times):
        parts = (each.unstack(each(each.stack(weights), times)) for each in groups)
        return {name: weight for part in parts for name, weight in part.items()}

    for module, change in (adapter, adapter), (torch.nn.ModuleList(groups), by_groups):
        optimizer = torch.optim.SGD(module.parameters(), lr=0.01)
        for _ in range(5):
            optimizer.zero_grad()
            sum(each.sin().sum() for each in change(weights, 3).values()).backward()
            optimizer.step()
    for each in groups:
        each.write_back()
    torch.testing.assert_close(together.state_dict(), adapter.state_dict())


def test_base_models_are_warm_started(adapted):
    assert min(adapted.learner.summary().report["successor"]["cosines"]) > 0.7


def test_an_adapter_that_misses_a_training_step_says_so(adapted):
    missed = successor(steps=1).fit(TASK.space, list(map(adapted.at, DATA)), DATA, seed=0)
    assert (missed.failed_stage, "training risk" in missed.reason) == ("successor", True)


def test_without_a_level_a_word_gets_the_level_of_its_length(adapted):
    words = ["", "()", "(())", "(()))(", "((()))", "(" * 6 + ")" * 6, "()" * 4]
    expected = [adapted.at(max(3, len(word)))(encode([word]))[0] for word in words]
    assert adapted.at(None)(encode(words)).tolist() == expected
    assert expected != adapted.at(3)(encode(words)).tolist()


@pytest.mark.parametrize("early_stop", [True, False])
def test_snapshots_are_other_weights_that_fit(early_stop):
    trainer = trainer_for(TASK.space, early_stop=early_stop, max_steps=800)
    requests = [request_for(trainer, 0, {1: DATA[1]}, snapshots=n) for n in (0, 3)]
    (plain, rich), learner = train_batched(requests), requests[0].learner
    states = [*rich.snapshots, rich.value]
    assert (len(plain.snapshots), len(states)) == (0, 4)
    assert [errors(learner.network(state), DATA[1]) for state in states] == [0] * 4
    assert len({state["readout.weight"].tobytes() for state in states}) == 4
    same = rich.snapshots[0] if early_stop else rich.value
    assert np.array_equal(plain.value["readout.weight"], same["readout.weight"])
