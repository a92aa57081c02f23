"""What the rivals add to training, against a plain loop that leaves the gradient to autograd."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from torch.nn.functional import cross_entropy

from helpers import learner, levels_of, risk_on, same_weights
from peanobench import Batch
from peanobench.core.protocols import Anchor, Lesson, Shape
from peanobench.learners.network import weights_of
from peanobench.learners.replica import Replica
from peanobench.models.architecture import shaped
from peanobench.paradigms.erm import Erm
from peanobench.paradigms.groupdro import GroupDro
from peanobench.paradigms.lifelong.progressive import Laterals
from peanobench.paradigms.prospective import Clock, Prospective
from peanobench.paradigms.vrex import Vrex
from peanobench.tasks.dyck1 import Dyck1
from toy_tasks import AtGround, Contrary

STEPS, BATCH, SEEDS = 8, 30, (0, 1)
cells = pytest.mark.parametrize("cell", ["rnn", "gru", "lstm"])
tasks = pytest.mark.parametrize("task", [Dyck1(), AtGround()], ids=["word", "positions"])


def brief(cell="rnn"):
    return learner(cell, max_steps=STEPS, batch_size=BATCH, clip_norm=0.5)


def plain_loop(trainer, space, lesson, objective):
    replica = Replica(shaped(trainer.model, lesson.shape), space, lesson)
    module, drawn = replica.module, replica.draw(STEPS, BATCH)
    optimiser = torch.optim.AdamW(module.parameters(), lr=0.01, weight_decay=0.01)
    for step in range(STEPS):
        context = None if drawn.context is None else torch.tensor(drawn.context[step])
        logits = module(torch.tensor(drawn.inputs[step]).long(), context)
        pairs = zip(logits, torch.tensor(drawn.targets[step]).long(), strict=True)
        losses = torch.stack(
            [cross_entropy(one.view(-1, 2), its.view(-1), ignore_index=-1) for one, its in pairs]
        )
        optimiser.zero_grad()
        objective(losses, drawn.levels[step], step, module).backward()
        torch.nn.utils.clip_grad_norm_(module.parameters(), 0.5)
        optimiser.step()
    return weights_of(module)


def assert_trains_as(trainer, space, lessons, new_objective):
    """Within rounding of the plain loop, and bit for bit the same alone and stacked."""
    for lesson, outcome in zip(lessons, trainer.fit(space, lessons), strict=True):
        for name, expected in plain_loop(trainer, space, lesson, new_objective()).items():
            np.testing.assert_allclose(outcome.value[name], expected, atol=2e-4)
        assert same_weights(trainer.fit(space, [lesson])[0].value, outcome.value)


def level_means(losses, levels):
    return torch.stack([losses[levels == level].mean() for level in (1, 2, 3)])


@tasks
def test_vrex_descends_the_mean_plus_the_variance_after_its_warm_up(task):
    def objective(losses, levels, step, module):
        return losses.mean() + 300 * (step >= 3) * level_means(losses, levels).var(correction=0)

    method = Vrex(brief(), penalty=300, warm_up=3)
    lessons = [method.lesson(seed, levels_of(task, 3)) for seed in SEEDS]
    assert_trains_as(brief(), task.space, lessons, lambda: objective)


@tasks
def test_groupdro_follows_the_online_algorithm_of_its_authors(task):
    def new_objective():
        weights = torch.ones(3) / 3

        def objective(losses, levels, step, module):
            means = level_means(losses, levels)
            weights.mul_((2 * means.detach()).exp()).div_(weights.sum())
            return weights @ means

        return objective

    lessons = [GroupDro(brief(), step_size=2).lesson(seed, levels_of(task, 3)) for seed in SEEDS]
    assert_trains_as(brief(), task.space, lessons, new_objective)


def test_an_anchor_is_a_quadratic_penalty():
    rng, space = np.random.default_rng(0), Dyck1.space
    shapes = {name: each.shape for name, each in brief().model.build(space).named_parameters()}
    centre, stiffness = (
        {name: rng.random(shape, dtype=np.float32) / 10 for name, shape in shapes.items()}
        for _ in range(2)
    )

    def objective(losses, levels, step, module):
        return losses.mean() + sum(
            (torch.tensor(stiffness[name]) * (each - torch.tensor(centre[name])) ** 2).sum() / 2
            for name, each in module.named_parameters()
        )

    data = levels_of(Dyck1(), 2)
    lessons = [Lesson(seed, data, anchor=Anchor(centre, stiffness)) for seed in SEEDS]
    assert_trains_as(brief(), space, lessons, lambda: objective)


@cells
@tasks
@pytest.mark.parametrize("kind", ["clock", "column"])
def test_a_context_reaches_the_stack_as_it_reaches_torchs_layers(cell, task, kind):
    trainer, data = brief(cell), levels_of(task, 3)
    context = Clock("both", 2, 3)
    lesson = Lesson(0, data, shape=context.shape, context=context)
    if kind == "column":
        column = trainer.load(task.space, trainer.fit(task.space, [Lesson(9, data)])[0].value)
        lesson = Lesson(0, data, shape=Shape(context=16), context=Laterals([(1, column)]))
    lessons = [lesson, replace(lesson, seed=1)]
    assert_trains_as(trainer, task.space, lessons, lambda: lambda losses, *_: losses.mean())


@pytest.mark.parametrize("worst", [1, 2, 3])
def test_groupdro_raises_the_weight_of_the_worst_level(worst):
    data = levels_of(Contrary(), 3)
    data[worst] = Batch(data[worst].inputs, np.random.default_rng(0).integers(2, size=300))
    outcome = GroupDro(learner(max_steps=300), 0.03).fit(Contrary.space, {0: data})[0]
    weights = outcome.report["level_weights"]
    assert max(weights, key=weights.get) == worst
    assert weights[worst] > 0.4
    assert sum(weights.values()) == pytest.approx(1)


def test_vrex_without_a_penalty_is_erm():
    trainer, data = learner(max_steps=150), {0: levels_of(Dyck1(), 3)}
    erm, idle, active = (
        method.fit(Dyck1.space, data)[0].value.state()
        for method in (Erm(trainer), Vrex(trainer, 0, 0), Vrex(trainer, 0.1, 0))
    )
    assert same_weights(erm, idle)
    assert not same_weights(erm, active)


def test_the_prospective_learner_carries_a_cycle_forward_where_one_model_cannot():
    unmarked = {
        level: Batch(batch.inputs[:, :-1], batch.targets)
        for level, batch in levels_of(Contrary(), 12).items()
    }
    data = {0: {level: unmarked[level] for level in range(1, 7)}}
    in_time = Prospective(learner(), "fourier", 1).fit(Contrary.space, data)[0].value
    fixed = Erm(learner(max_steps=300)).fit(Contrary.space, data)[0].value
    assert [risk_on(in_time.at(level), unmarked[level]) for level in (11, 12)] == [0, 0]
    assert sum(risk_on(fixed.at(level), unmarked[level]) for level in (11, 12)) > 0.8
    assert risk_on(in_time.at(None), unmarked[6]) == 0


def test_the_clock_by_hand():
    root = np.sqrt(0.75)
    expected = [[0, 1, root, -1, 0, 0.5, 0.25], [0, -1, 0, -1, 0, -1, 0.75]]
    np.testing.assert_allclose(Clock("both", 3, 4)(None, np.array([1, 3])), expected, atol=1e-6)
