"""Optimisers, schedules and restarts, on every path that trains a network."""

import math
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
import torch
from torch.optim import lr_scheduler

from helpers import configured, levels_of, request_for, same_weights, trained, trainer_for
from peanobench.models.readout import readout_for
from peanobench.sweep.job import train_and_score
from peanobench.tasks.dyck1 import Dyck1
from peanobench.training.optimizers import schedule_factors
from peanobench.training.replica import Replica
from peanobench.training.trainer import ModelTrainer

DATA = levels_of(Dyck1(), 2, n=60)


def factors(schedule, warmup, steps):
    config = trainer_for(Dyck1.space, schedule=schedule, warmup_steps=warmup).config
    return schedule_factors(config, steps, 0, steps).tolist()


def test_the_schedules_by_hand():
    assert factors("constant", 0, 3) == [1, 1, 1]
    assert factors("constant", 4, 6) == [0.25, 0.5, 0.75, 1, 1, 1]
    assert factors("linear", 2, 6) == [0.5, 1, 1, 0.75, 0.5, 0.25]
    assert factors("cosine", 0, 3) == pytest.approx([1, 0.75, 0.25])
    assert factors("cosine", 2, 2) == [0.5, 1]


def torchs_scheduler(optimizer, schedule, warmup, steps):
    rise = lr_scheduler.LinearLR(optimizer, 1 / warmup, total_iters=warmup - 1)
    fall = {
        "constant": partial(lr_scheduler.ConstantLR, factor=1),
        "cosine": partial(lr_scheduler.CosineAnnealingLR, T_max=steps - warmup),
        "linear": partial(
            lr_scheduler.LinearLR, start_factor=1, end_factor=0, total_iters=steps - warmup
        ),
    }[schedule](optimizer)
    return lr_scheduler.SequentialLR(optimizer, [rise, fall], [warmup])


@pytest.mark.parametrize("path", ["kernel", "stacked", "vmapped", "single", "callbacks"])
@pytest.mark.parametrize(
    ("optimizer", "schedule"), [("AdamW", "cosine"), ("Adam", "linear"), ("SGD", "constant")]
)
def test_every_path_follows_a_plain_loop_on_torchs_optimiser(path, optimizer, schedule):
    keys = {"optimizer": optimizer.lower(), "schedule": schedule, "warmup_steps": 5}
    keys |= {"max_steps": 60, "weight_decay": 0.1, "clip_norm": 0.2, "kernel": path == "kernel"}
    model = partial(torch.nn.GRU, batch_first=True) if path in ("vmapped", "single") else "gru"
    trainer = trainer_for(Dyck1.space, model, early_stop=False, vmap=path == "vmapped", **keys)
    if path == "callbacks":
        given = Dyck1.space, trainer._class, {"hidden": 16}, trainer.config
        trainer = ModelTrainer(*given, has_callbacks=True)
    outcome = trained(trainer, 0, DATA)
    assert trainer.backend_name(request_for(trainer, 0, DATA)) == {"callbacks": "single"}.get(
        path, path
    )

    replica = Replica(partial(trainer.build, compiled=False), request_for(trainer, 0, DATA))
    module, loss_of = replica.module, readout_for(Dyck1.space).mean_loss
    plain = getattr(torch.optim, optimizer)(module.parameters(), lr=0.01, weight_decay=0.1)
    scheduler = torchs_scheduler(plain, schedule, 5, 60)
    for inputs, targets in zip(*replica.draw(60, 32)[:2], strict=True):
        plain.zero_grad()
        loss_of(module(torch.tensor(inputs).long()), torch.tensor(targets)).backward()
        torch.nn.utils.clip_grad_norm_(module.parameters(), 0.2)
        plain.step()
        scheduler.step()
    for name, expected in module.state_dict().items():
        np.testing.assert_allclose(outcome.value[name], expected, atol=2e-5)


def test_restarts_keep_the_fewest_errors_then_the_lowest_loss_and_count_every_step():
    trainer = trainer_for(Dyck1.space, max_steps=100, restarts=4)
    outcome, once = trained(trainer, 3, DATA), trainer_for(Dyck1.space, max_steps=100)
    attempts = [
        once._train_replicas([replace(request_for(once, 3, DATA), attempt=number)])[0]
        for number in range(4)
    ]
    assert same_weights(attempts[0].value, trained(once, 3, DATA).value)

    def rank(attempt):
        network, losses, errors = once.load(attempt.value), [], 0
        for batch in DATA.values():
            logits = network(torch.tensor(batch.inputs).long()).detach()
            losses += (-logits.log_softmax(1)[range(len(batch)), batch.targets.tolist()]).tolist()
            errors += (logits.argmax(1).numpy() != batch.targets).sum()
        return errors, np.mean(losses)

    ranks = list(map(rank, attempts))
    assert len(set(ranks)) == 4
    assert same_weights(outcome.value, attempts[ranks.index(min(ranks))].value)
    assert outcome.steps == outcome.report["steps"] == sum(each.steps for each in attempts)
    tried = [(each["errors"], each["loss"]) for each in outcome.report["restarts"]]
    fewest = min(ranks)[0]
    assert tried == [(n, pytest.approx(x, rel=1e-4) if n == fewest else None) for n, x in ranks]


@pytest.mark.parametrize(
    ("run", "networks"),
    [
        ("method=finetune", 2),
        ("method=vrex model=transformer", 1),
        ("method=successor task=mazes method.inducer.max_steps=1", 2),
        ("method=deep_thinking task=mazes", 1),
    ],
)
def test_every_kind_of_method_takes_the_keys(run, networks):
    def result(*changes):
        small = "depth=2 horizon=3 task.examples=20 task.test_examples=4 train.max_steps=4"
        return train_and_score(configured(*small.split(), *run.split(), *changes), [0])[0][0]

    usual = result()
    assert (usual["steps"], result("train.restarts=3")["steps"]) == (4 * networks, 12 * networks)
    for change in "train.optimizer=sgd", "train.schedule=linear", "train.warmup_steps=4":
        changed = result(change)
        assert (changed["id"] != usual["id"], changed["curves"] != usual["curves"]) == (True, True)
        assert all(math.isfinite(loss) for curve in changed["curves"].values() for _, loss in curve)
