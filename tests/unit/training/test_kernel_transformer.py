"""Whole trainings of the transformer in the kernel. `test_kernel` compares single batches."""

import numpy as np
import pytest
import torch
from torch import nn

from helpers import configured, levels_of, request_for, same_weights, trained, trainer_for
from peanobench.config.build import build_task
from peanobench.evaluation.datasets import encoded_datasets
from peanobench.methods.loading import build_trainer, load
from peanobench.models.transformer import Transformer
from peanobench.tasks.dyck1 import Dyck1
from peanobench.training import Network, seeded_torch, train_batched, weights_of
from peanobench.training.backends.kernel import transformer
from peanobench.utils import stream

ENCODER = {"layers": 2, "heads": 3, "positions": "randomised", "causal": False}


def encoder(**changes):
    with seeded_torch(stream("weights")):
        return trainer_for(Dyck1.space, Transformer, keys=ENCODER, **changes).build().eval()


@pytest.mark.parametrize("decoding", ["slots", "autoregressive"])
def test_an_encoder_that_writes_answers_trains_as_in_torch(decoding):
    keys = "task=reverse method=erm model=transformer model.causal=false task.examples=50 horizon=5"
    keys += f" model.positions=randomised encoding.decoding={decoding}"
    # Adam would magnify the rounding in the keys' bias, whose true gradient is 0.
    keys += " train.max_steps=20 train.optimizer=sgd train.learning_rate=0.3"
    requests = []
    for kernel in True, False:
        config = configured(*keys.split(), f"train.kernel={kernel}")
        sets = encoded_datasets(build_task(config.task), config)
        requests.append(request_for(build_trainer(config, sets.task.space), 0, sets.training(0, 4)))
    ours, theirs = (train_batched([each])[0] for each in requests)
    assert [each.learner.backends for each in requests] == [{"kernel"}, {"single"}]
    for name, weights in ours.value.items():
        np.testing.assert_allclose(weights, theirs.value[name], atol=2e-4)


def test_a_seed_draws_the_same_positions_whatever_trains_beside_it():
    trainer = trainer_for(Dyck1.space, Transformer, keys=ENCODER, max_steps=60)
    data = levels_of(Dyck1(), 2)
    together = train_batched([request_for(trainer, seed, data) for seed in range(2)])
    assert same_weights(together[1].value, trained(trainer, 1, data).value)


def test_long_words_get_torchs_logits_however_they_are_cut_up(monkeypatch):
    words = stream("words").integers(2, size=(5, 700))
    words[1, 3:] = words[3, 400:] = -1
    ours, theirs = (Network(encoder(kernel=each), Dyck1.space) for each in (True, False))
    logits = ours.logits(words)
    np.testing.assert_allclose(logits, theirs.logits(words), atol=1e-5)
    monkeypatch.setattr(transformer, "PAIRS_AT_ONCE", 1)
    np.testing.assert_array_equal(ours.logits(words), logits)
    np.testing.assert_array_equal(ours.logits(words[1:2, :3]), logits[1:2])
    assert ours(words[:0]).shape == (0,)


def test_weights_that_are_not_finite_give_no_answer():
    (module := encoder()).layers[0].project[1].weight.data[0, 0] = torch.nan
    assert Network(module, Dyck1.space)(np.array([[0, 1]])).tolist() == [-1]


@torch.no_grad()
def test_a_hook_or_a_changed_layer_is_not_passed_by():
    words, seen = torch.tensor([[0, 0, 1, 1]]), []
    (hooked := encoder()).layers[1].merge.register_forward_hook(lambda *_: seen.append(1))
    usual = hooked(words)
    (changed := encoder()).layers[0].perceptron[2] = nn.Tanh()
    assert seen == [1]
    assert not torch.allclose(changed(words), usual, atol=1e-4)


@pytest.mark.parametrize(
    ("model", "fields", "in_kernel"),
    [("transformer", {}, False), ("transformer", {"kernel_version": 2}, True), ("gru", {}, True)],
)
def test_a_stored_model_answers_by_the_path_that_scored_it(model, fields, in_kernel):
    config = configured("method=erm", f"model={model}")
    state = weights_of(build_trainer(config, Dyck1.space).build())
    network = load(config, Dyck1.space, state, {"seed": 0, **fields}).at(None)
    assert (getattr(network.module, "kernel_layout", None) is not None) == in_kernel
