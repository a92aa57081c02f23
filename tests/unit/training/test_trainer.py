from functools import partial

import numpy as np
import pytest
import torch

from helpers import encode, request_for, same_weights, trained, trainer_for
from peanobench.models.readout import SURE, Ordinal
from peanobench.tasks.counting import Counting
from peanobench.tasks.dyck1 import Dyck1
from peanobench.training import train_batched
from peanobench.training.replica import Replica
from peanobench.utils import stream
from toy_tasks import AtGround

cells = pytest.mark.parametrize("cell", ["rnn", "gru", "lstm"])
tasks = pytest.mark.parametrize("task", [Dyck1(), AtGround()], ids=["word", "positions"])
paths = pytest.mark.parametrize("kernel", [True, False], ids=["kernel", "stacked"])


def data_of(task, seed, level, n=300):
    return {level: task.sample(level, n, stream(seed, level))}


def request(trainer, task, seed, level, n=300):
    return request_for(trainer, seed, data_of(task, seed, level, n))


@cells
@tasks
@paths
def test_stacked_training_matches_a_plain_loop_on_torchs_own_layers(cell, task, kernel):
    trainer = trainer_for(
        task.space, cell, max_steps=8, batch_size=20, clip_norm=0.1, kernel=kernel
    )
    requests = [request(trainer, task, seed, 2) for seed in (0, 1)]
    for each, outcome in zip(requests, train_batched(requests), strict=True):
        replica = Replica(partial(trainer.build, compiled=False), each)
        module = replica.module
        optimiser = torch.optim.AdamW(module.parameters(), lr=0.01, weight_decay=0.01)
        losses = []
        for inputs, targets in zip(*replica.draw(8, 20)[:2], strict=True):
            logits, targets = module(torch.tensor(inputs).long()), torch.tensor(targets).long()
            examples = [
                torch.nn.functional.cross_entropy(one.view(-1, 2), its.view(-1), ignore_index=-1)
                for one, its in zip(logits, targets, strict=True)
            ]
            losses.append(torch.stack(examples).mean())
            optimiser.zero_grad()
            losses[-1].backward()
            torch.nn.utils.clip_grad_norm_(module.parameters(), 0.1)
            optimiser.step()
        for name, expected in module.state_dict().items():
            np.testing.assert_allclose(outcome.value[name], expected, atol=1e-4)
        mean_loss = pytest.approx(torch.stack(losses).mean().item(), rel=1e-3)
        assert outcome.curves["loss"] == [(8, mean_loss)]


def test_the_ordinal_readout_rounds_and_charges_for_distance():
    scores = torch.tensor([[-3.0], [0.49], [6.51], [1e30], [torch.nan]])
    assert Ordinal().answers(scores).tolist() == [0, 0, 7, 2**62, -1]
    losses = Ordinal().losses(torch.tensor([[2.5], [5.0], [9.0]]), torch.tensor([3, 3, -1]))
    assert (losses / SURE).tolist() == pytest.approx([1, 16, 0])


@cells
@pytest.mark.parametrize(
    "task", [Dyck1(), AtGround(), Counting()], ids=["word", "positions", "numerals"]
)
@pytest.mark.parametrize(("hidden", "batch_size"), [(16, 32), (10, 30), (1, 1), (33, 70)])
@paths
def test_a_replica_is_bit_identical_alone_and_stacked(cell, task, hidden, batch_size, kernel):
    trainer = trainer_for(
        task.space, cell, hidden, max_steps=12, batch_size=batch_size, kernel=kernel
    )
    requests = [
        request(trainer, task, seed, level)
        for seed, level in [(3, 2), (0, 2), (0, 6), (1, 2), (2, 2)]
    ]
    together = train_batched(requests)
    for index in 1, 4:
        (alone,) = train_batched([requests[index]])
        assert same_weights(alone.value, together[index].value)
        assert alone.curves == together[index].curves


@paths
def test_the_number_of_threads_changes_no_bit(kernel):
    trainer = trainer_for(Dyck1.space, "lstm", 64, max_steps=10, kernel=kernel)
    before, outcomes = torch.get_num_threads(), []
    for threads in 1, 4:
        torch.set_num_threads(threads)
        outcomes.append(trained(trainer, 0, data_of(Dyck1(), 0, 3)))
    torch.set_num_threads(before)
    assert same_weights(*(each.value for each in outcomes))


def test_a_replica_that_stops_early_is_not_moved_by_those_that_go_on():
    task, trainer = Dyck1(), trainer_for(Dyck1.space)
    requests = [request(trainer, task, 0, level, n=1000) for level in (1, 2, 3)]
    together = train_batched(requests)
    assert len({outcome.steps for outcome in together}) > 1
    for each, stacked in zip(requests, together, strict=True):
        (alone,) = train_batched([each])
        assert (alone.steps, alone.failed_stage) == (stacked.steps, None)
        assert same_weights(alone.value, stacked.value)
        (batch,) = each.data.values()
        assert np.array_equal(each.learner.network(stacked.value)(batch.inputs), batch.targets)


def test_without_early_stopping_the_whole_budget_is_spent():
    trainer = trainer_for(Dyck1.space, max_steps=720, early_stop=False)
    outcome = trained(trainer, 0, data_of(Dyck1(), 0, 1))
    assert (outcome.steps, outcome.report["errors"]) == (720, 0)


def test_weights_that_have_lost_their_fit_give_way_to_the_latest_that_had_it():
    trainer = trainer_for(Dyck1.space)
    each = request(trainer, Dyck1(), 0, 1)
    (fitted,) = train_batched([each])
    replica = Replica(partial(trainer.build, compiled=False), each)
    good = torch.cat([torch.tensor(array).flatten() for array in fitted.value.values()])
    replica.promising += [(50, -good), (100, 0 * good)]
    replica.finish((250, 0 * good))
    assert (replica.kept_step, replica.errors) == (250, 150)
    replica.promising += [(150, good), (200, good), (250, 0 * good)]
    replica.finish((300, 0 * good))
    assert (replica.kept_step, replica.errors) == (200, 0)


def test_seeds_differ_and_a_start_is_taken_up():
    trainer, data = trainer_for(Dyck1.space, max_steps=1), data_of(Dyck1(), 0, 2)
    first, second = train_batched([request_for(trainer, seed, data) for seed in (0, 1)])
    assert not same_weights(first.value, second.value)
    assert first.failed_stage == "base_model"
    resumed = trained(trainer_for(Dyck1.space, max_steps=1, learning_rate=0), 1, data, first.value)
    assert same_weights(resumed.value, first.value)


@paths
def test_a_diverging_replica_stops_with_finite_weights_and_a_curve_that_json_can_hold(kernel):
    task = Dyck1()
    trainer = trainer_for(
        task.space, max_steps=100, learning_rate=1000, weight_decay=1000, kernel=kernel
    )
    outcome = trained(trainer, 0, data_of(task, 0, 2))
    assert outcome.failed_stage == "base_model"
    assert outcome.curves["loss"] == [(50, None)]
    assert all(np.isfinite(weights).all() for weights in outcome.value.values())


@cells
def test_a_long_word_is_read_to_its_end(cell):
    module = trainer_for(Dyck1.space, cell, 8).build(compiled=False)
    inputs = torch.tensor(encode(["(()" * 100, "()"])).long()
    tokens = torch.nn.functional.one_hot(torch.tensor([[2, *inputs[0]]]), 3).float()
    expected = module.readout(module.layer(tokens)[0][0, -1])
    torch.testing.assert_close(module(inputs)[0], expected)


def test_training_leaves_torchs_global_state_alone():
    before = torch.get_rng_state(), torch.get_num_threads()
    trained(trainer_for(Dyck1.space, max_steps=1), 0, data_of(Dyck1(), 0, 1))
    assert torch.equal(torch.get_rng_state(), before[0])
    assert torch.get_num_threads() == before[1]
    assert torch.tensor(1e-40) * 2 > 0, "denormal numbers are still flushed"
