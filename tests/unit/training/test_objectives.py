"""What the rivals add to training, against a plain loop that leaves the gradient to autograd."""

from functools import partial

import numpy as np
import pytest
import torch
from torch.nn.functional import cross_entropy

from helpers import fitted, levels_of, request_for, risk_on, same_weights, trainer_for
from peanobench import Batch, QuadraticPenalty
from peanobench.methods.erm import Erm
from peanobench.methods.groupdro import GroupDro
from peanobench.methods.progressive import Laterals
from peanobench.methods.prospective import Prospective, TimeEmbedding
from peanobench.methods.vrex import Vrex
from peanobench.tasks.dyck1 import Dyck1
from peanobench.training import TrainRequest, train_batched
from peanobench.training.learner import SeedLearner
from peanobench.training.network import weights_of
from peanobench.training.replica import Replica
from toy_tasks import AtGround, Contrary

STEPS, BATCH, SEEDS = 8, 30, (0, 1)
cells = pytest.mark.parametrize("cell", ["rnn", "gru", "lstm"])
tasks = pytest.mark.parametrize("task", [Dyck1(), AtGround()], ids=["word", "positions"])


def brief(space, cell="rnn"):
    return trainer_for(space, cell, max_steps=STEPS, batch_size=BATCH, clip_norm=0.5)


def requests_of(method, task):
    trainer, data = brief(task.space), levels_of(task, 3)
    options = method.options(data)
    return [TrainRequest(SeedLearner(trainer, seed), data, options=options) for seed in SEEDS]


def plain_loop(request, objective):
    build = partial(request.learner.trainer.build, request.options, compiled=False)
    replica = Replica(build, request)
    module, drawn = replica.module, replica.draw(STEPS, BATCH)
    optimiser = torch.optim.AdamW(module.parameters(), lr=0.01, weight_decay=0.01)
    for step in range(STEPS):
        conditioning = (
            None if drawn.conditioning is None else torch.tensor(drawn.conditioning[step])
        )
        logits = module(torch.tensor(drawn.inputs[step]).long(), conditioning)
        pairs = zip(logits, torch.tensor(drawn.targets[step]).long(), strict=True)
        losses = torch.stack(
            [cross_entropy(one.view(-1, 2), its.view(-1), ignore_index=-1) for one, its in pairs]
        )
        optimiser.zero_grad()
        objective(losses, drawn.levels[step], step, module).backward()
        torch.nn.utils.clip_grad_norm_(module.parameters(), 0.5)
        optimiser.step()
    return weights_of(module)


def assert_trains_as(requests, new_objective):
    """Within rounding of the plain loop, and bit for bit the same alone and stacked."""
    for request, outcome in zip(requests, train_batched(requests), strict=True):
        for name, expected in plain_loop(request, new_objective()).items():
            np.testing.assert_allclose(outcome.value[name], expected, atol=2e-4)
        assert same_weights(train_batched([request])[0].value, outcome.value)


def level_means(losses, levels):
    return torch.stack([losses[levels == level].mean() for level in (1, 2, 3)])


@tasks
def test_vrex_descends_the_mean_plus_the_variance_after_its_warm_up(task):
    def objective(losses, levels, step, module):
        return losses.mean() + 300 * (step >= 3) * level_means(losses, levels).var(correction=0)

    assert_trains_as(requests_of(Vrex(penalty=300, warm_up=3), task), lambda: objective)


@tasks
def test_groupdro_follows_the_online_algorithm_of_its_authors(task):
    def new_objective():
        weights = torch.ones(3) / 3

        def objective(losses, levels, step, module):
            means = level_means(losses, levels)
            weights.mul_((2 * means.detach()).exp()).div_(weights.sum())
            return weights @ means

        return objective

    assert_trains_as(requests_of(GroupDro(step_size=2), task), new_objective)


def test_a_quadratic_penalty_is_added_to_the_loss():
    rng, trainer = np.random.default_rng(0), brief(Dyck1.space)
    shapes = {name: each.shape for name, each in trainer.build().named_parameters()}
    center, importance = (
        {name: rng.random(shape, dtype=np.float32) / 10 for name, shape in shapes.items()}
        for _ in range(2)
    )

    def objective(losses, levels, step, module):
        return losses.mean() + sum(
            (torch.tensor(importance[name]) * (each - torch.tensor(center[name])) ** 2).sum() / 2
            for name, each in module.named_parameters()
        )

    data, penalty = levels_of(Dyck1(), 2), QuadraticPenalty(center, importance)
    requests = [request_for(trainer, seed, data, penalty=penalty) for seed in SEEDS]
    assert_trains_as(requests, lambda: objective)


@cells
@tasks
@pytest.mark.parametrize("kind", ["time", "column"])
def test_a_conditioning_reaches_the_backend_as_it_reaches_torchs_layers(cell, task, kind):
    trainer, data = brief(task.space, cell), levels_of(task, 3)
    conditioning = TimeEmbedding("both", 2, 3)
    if kind == "column":
        learner = SeedLearner(trainer, 9)
        conditioning = Laterals([learner.network(learner.train(data))])
    requests = [request_for(trainer, seed, data, conditioning=conditioning) for seed in SEEDS]
    assert_trains_as(requests, lambda: lambda losses, *_: losses.mean())


@pytest.mark.parametrize("worst", [1, 2, 3])
def test_groupdro_raises_the_weight_of_the_worst_level(worst):
    data = levels_of(Contrary(), 3)
    data[worst] = Batch(data[worst].inputs, np.random.default_rng(0).integers(2, size=300))
    trainer = trainer_for(Contrary.space, max_steps=300)
    method = fitted(partial(GroupDro, step_size=0.03), trainer, {0: data})[0]
    weights = method.learner.summary().report["level_weights"]
    assert max(weights, key=weights.get) == worst
    assert weights[worst] > 0.4
    assert sum(weights.values()) == pytest.approx(1)


def test_vrex_without_a_penalty_is_erm():
    trainer, data = trainer_for(Dyck1.space, max_steps=150), {0: levels_of(Dyck1(), 3)}
    erm, idle, active = (
        fitted(method, trainer, data)[0].state
        for method in (Erm, partial(Vrex, 0, 0), partial(Vrex, 0.1, 0))
    )
    assert same_weights(erm, idle)
    assert not same_weights(erm, active)


def test_the_prospective_learner_carries_a_cycle_forward_where_one_model_cannot():
    unmarked = {
        level: Batch(batch.inputs[:, :-1], batch.targets)
        for level, batch in levels_of(Contrary(), 12).items()
    }
    data = {0: {level: unmarked[level] for level in range(1, 7)}}
    in_time = fitted(partial(Prospective, "fourier", 1), trainer_for(Contrary.space), data)[0]
    fixed = fitted(Erm, trainer_for(Contrary.space, max_steps=300), data)[0]
    assert [risk_on(in_time.at(level), unmarked[level]) for level in (11, 12)] == [0, 0]
    assert sum(risk_on(fixed.at(level), unmarked[level]) for level in (11, 12)) > 0.8
    assert risk_on(in_time.at(None), unmarked[6]) == 0


def test_the_time_embedding_by_hand():
    root = np.sqrt(0.75)
    expected = [[0, 1, root, -1, 0, 0.5, 0.25], [0, -1, 0, -1, 0, -1, 0.75]]
    np.testing.assert_allclose(
        TimeEmbedding("both", 3, 4)(None, np.array([1, 3])), expected, atol=1e-6
    )
