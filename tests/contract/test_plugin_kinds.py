"""What each kind of plugin may be: modules, Lightning modules, successors and samplers."""

import sys
from functools import partial

import numpy as np
import pytest
import torch
from lightning.pytorch import LightningModule
from torch import nn

import peanobench
from helpers import (
    dyck,
    fitted,
    levels_of,
    request_for,
    risk_on,
    same_weights,
    trainer_for,
)
from peanobench import OutOfReach, Successor
from peanobench.config.plugins import plugins
from peanobench.methods.inductive import OnWeights
from peanobench.methods.lightning import LightningMethod
from peanobench.successors import stepping
from peanobench.tasks.dyck1 import Dyck1
from peanobench.training import Network, train_batched
from toy_tasks import Contrary, Invert


@pytest.mark.parametrize("line_end", ["\r\n", "\r"])
def test_a_config_is_found_however_it_was_saved(line_end, tmp_path, monkeypatch):
    text = "\ufeff# Mine\nkind: task\n_target_: mine.Mine\n".replace("\n", line_end)
    (tmp_path / "mine.yaml").write_bytes(text.encode())
    monkeypatch.setenv("PEANO_CONFIG_DIR", str(tmp_path))
    monkeypatch.setattr("sys.path", list(sys.path))
    assert plugins().component(("task", "mine")).config["_target_"] == "mine.Mine"


class Fussy(nn.Module):
    """Dropout, a frozen layer, a scalar and a buffer."""

    def __init__(self, inputs, hidden, dropout):
        super().__init__()
        self.frozen = nn.Linear(inputs, hidden).requires_grad_(False)
        self.layer, self.gain = nn.Linear(hidden, hidden), nn.Parameter(torch.tensor(1.0))
        self.dropout = nn.Dropout(dropout)
        self.register_buffer("floor", torch.zeros(hidden))

    def forward(self, vectors):
        return self.gain * self.layer(self.dropout(self.frozen(vectors))).maximum(self.floor)


def test_an_ordinary_module_trains_as_torch_would_have_it_and_repeatably():
    task, data = Invert(), levels_of(Invert(), 2, n=50)

    def trainer(dropout, steps):
        return trainer_for(task.space, Fussy, 8, {"dropout": dropout}, max_steps=steps)

    def weights(dropout, steps, seeds=(0,)):
        own = trainer(dropout, steps)
        return train_batched([request_for(own, seed, data) for seed in seeds])[-1].value

    trained, start = weights(0.2, 100), weights(0.2, 1)
    network = Network(trainer(0.2, 1).load(trained), task.space)
    assert risk_on(network, task.sample(5, 9, np.random.default_rng(0))) == 0
    assert same_weights(trained, weights(0.2, 100, seeds=(1, 0)))
    assert not same_weights(start, weights(0, 1))
    assert np.array_equal(trained["body.frozen.weight"], start["body.frozen.weight"])
    assert trained["body.gain"] != 1


def test_a_module_of_the_wrong_shape_is_told_the_right_one():
    network = trainer_for(Dyck1.space, nn.Identity, hidden=2).build()
    with pytest.raises(ValueError, match=r"it must give \(1, 3, 2\)"):
        network(torch.tensor([[0, 1]]))


class Plain(LightningModule):
    def __init__(self, network, rate):
        super().__init__()
        self.network, self.rate = network, rate

    def forward(self, inputs):
        return self.network(inputs)

    def training_step(self, batch):
        loss = nn.functional.cross_entropy(self(batch.inputs), batch.targets)
        self.log("loss", loss)
        return loss

    def configure_optimizers(self):
        optimizer = torch.optim.AdamW(self.parameters(), lr=self.rate, weight_decay=self.rate)
        assert self.trainer.estimated_stepping_batches == 400
        return optimizer


def test_a_lightning_module_stops_once_it_fits_or_diverges_and_loads():
    data = {0: levels_of(Contrary(), 1, n=100)}
    trainer = trainer_for(Contrary.space, "gru", max_steps=400)

    def fit(rate):
        made = fitted(lambda: LightningMethod(partial(Plain, rate=rate)), trainer, data)[0]
        return made, made.learner.summary()

    (loaded, first), (_, second) = fit(0.02), fit(0.02)
    assert (first.failed_stage, first.steps < 400, first.curves) == (None, True, second.curves)
    assert risk_on(loaded.at(None), data[0][1]) == 0
    wild, outcome = fit(1000)
    assert (outcome.failed_stage, outcome.curves["loss"][-1][1]) == ("base_model", None)
    assert all(np.isfinite(each).all() for each in wild.state["weights"].values())


class Drift(Successor):
    def fit(self, space, models, data, seed):
        return {name: models[-1][name] - models[-2][name] for name in models[-1]}

    def step(self, state, model):
        return {name: model[name] + state[name] for name in model}


def test_a_successor_on_weights_is_applied_once_for_each_level():
    method = partial(OnWeights, inducer=Drift(), reads="weights")
    data = {0: levels_of(Dyck1(), 2, n=20)}
    solution = fitted(method, trainer_for(Dyck1.space, max_steps=3), data)[0]
    bias = {level: solution.at(level).module.readout.bias.detach() for level in (1, 2, 7, 4)}
    for level, own in bias.items():
        assert torch.allclose(own, bias[1] + (level - 1) * (bias[2] - bias[1]), atol=1e-6)
    assert solution.at(None)(np.array([[0, 0, 1, 1]])).shape == (1,)


class Grows(Successor):
    def __init__(self, by):
        self.by = by

    def fit(self, space, models, data, seed):
        return self.by and {"by": np.int64(self.by)}

    def step(self, state, model):
        return dyck(len(model) - 1 + state["by"])


def test_a_successor_on_automata_is_held_to_its_last_step_and_to_the_limits(monkeypatch):
    def outcome(by):
        steps = partial(stepping.AutomatonSteps, Grows(by))
        return stepping.learn_step(Grows(by), steps, [dyck(1), dyck(2)], {}, Dyck1.space, seed=0)

    assert (outcome(None).value, outcome(None).reason) == (None, "it found no step")
    assert outcome(2).reason == "its step from level 1 does not give level 2"
    assert outcome(1).failed_stage is None
    monkeypatch.setattr(stepping, "MAX_STEPPED_STATES", 15)
    with pytest.raises(OutOfReach) as limit:
        stepping.AutomatonSteps(Grows(1), outcome(1).value)(dyck(2), 100)
    assert (len(limit.value.best), limit.value.times) == (6, 3)


def test_a_sampler_may_give_lists_truth_values_and_large_numerals():
    batch = peanobench.Batch([[0], [1]], [True, False], ["a", "b"])
    assert (batch.inputs.shape, batch.targets.tolist()) == ((2, 1), [1, 0])
    assert batch.targets.dtype.kind == "i"
    assert peanobench.Space("word", range(2), "ny") == peanobench.Space(
        "word", ("0", "1"), ("n", "y")
    )
    assert peanobench.pad_words([np.array([70_000]), []]).tolist() == [[70_000], [-1]]
