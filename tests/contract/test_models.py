"""What holds for all the models, whichever are installed."""

import numpy as np
import pytest

from helpers import configured, levels_of, same_weights
from peanobench import PAD
from peanobench.config.build import build_task
from peanobench.config.catalogue import Catalogue
from peanobench.methods.loading import build_trainer
from peanobench.training.learner import SeedLearner

TASK_OF_FORM = {"word": "dyck1", "positions": "counting", "grid": "mazes"}
CELLS = [
    (name, task)
    for name, model in Catalogue().components()["model"].items()
    for form, task in TASK_OF_FORM.items()
    if form in model.forms
]


@pytest.fixture(scope="module", params=CELLS, ids="-".join)
def trained(request):
    """A few steps of training with the seeds 0, 0 and 1, the first network, and some data."""
    model, name = request.param
    overrides = f"task={name}", f"model={model}", "method=erm", "train.max_steps=2", "tuned=none"
    task = build_task((config := configured(*overrides, "train.restarts=1")).task)
    data, trainer = levels_of(task, 2, n=8), build_trainer(config, task.space, None)
    weights = [SeedLearner(trainer, seed).train(data) for seed in (0, 0, 1)]
    return weights, SeedLearner(trainer, 0).network(weights[0]), data[2]


def test_the_seed_decides_the_weights(trained):
    (first, again, other), _, _ = trained
    assert same_weights(first, again)
    assert not same_weights(first, other)


def test_it_gives_logits_and_a_label_for_every_target(trained):
    _, network, batch = trained
    logits = network.logits(batch.inputs)
    assert logits.shape[:-1] == network(batch.inputs).shape == batch.targets.shape
    assert np.isfinite(logits).all()


def test_an_answer_depends_on_neither_padding_nor_the_rest_of_the_batch(trained):
    _, network, batch = trained
    together = network.logits(batch.inputs)
    for inputs, expected in zip(batch.inputs, together, strict=True):
        unpadded = inputs[inputs != PAD] if inputs.ndim == 1 else inputs
        (alone,) = network.logits(unpadded[None])
        np.testing.assert_allclose(alone, expected[: len(alone)], atol=1e-4)
