"""Groups of any module: the same training as alone, whoever the neighbours are."""

from functools import partial

import numpy as np
import pytest
import torch
from torch import nn

from helpers import levels_of, request_for, same_weights, trained, trainer_for
from peanobench import QuadraticPenalty
from peanobench.methods.groupdro import WorstLevels
from peanobench.methods.prospective import TimeEmbedding
from peanobench.models.linear_rnn import LinearRnn
from peanobench.models.stack_rnn import StackRnn
from peanobench.models.transformer import Transformer
from peanobench.tasks.counting import Counting
from peanobench.tasks.dyck1 import Dyck1
from peanobench.training import train_batched
from peanobench.training.backends.recording import Recording, replay, replayable


class Gated(nn.Module):
    """It has a function of its weights alone, which torch rounds by its place in the tensor."""

    def __init__(self, inputs, hidden):
        super().__init__()
        self.gates, self.decay = (
            nn.Linear(inputs + hidden, 2 * hidden),
            nn.Parameter(torch.rand(hidden)),
        )
        self.register_buffer("first", torch.randn(hidden))
        self.frozen = nn.Parameter(torch.randn(hidden), requires_grad=False)

    def forward(self, vectors):
        state, states = self.first.expand(len(vectors), -1), []
        for x in vectors.unbind(1):
            gate, new = self.gates(torch.cat([x, state], 1)).chunk(2, 1)
            state = (-self.decay.exp()).sigmoid() * state + gate.sigmoid() * new.tanh()
            states.append(state + self.frozen)
        return torch.stack(states, 1)


class Celled(nn.Module):
    def __init__(self, cell, inputs, hidden):
        super().__init__()
        self.cell = cell(inputs, hidden)

    def forward(self, vectors):
        state = None
        states = [state := self.cell(x, state) for x in vectors.unbind(1)]
        return torch.stack([each[0] if isinstance(each, tuple) else each for each in states], 1)


class Filling(Celled):
    def forward(self, vectors):
        states = torch.zeros(len(vectors), vectors.shape[1] + 1, self.cell.hidden_size)
        for at in range(vectors.shape[1]):
            states[:, at + 1] = self.cell(vectors[:, at], states[:, at].clone())
        return states[:, 1:]


STACK = partial(StackRnn, cell_size=2, stay=True, sigmoid=True, argmax=True)
BATCHABLE = {
    "gated": Gated,
    "RNNCell": partial(Celled, partial(nn.RNNCell, nonlinearity="relu", bias=False)),
    "GRUCell": partial(Celled, nn.GRUCell),
    "a tensor that it fills": partial(Filling, nn.RNNCell),
    "LSTMCell": partial(Celled, nn.LSTMCell),
    "RNN": partial(nn.RNN, num_layers=2, batch_first=True),
    "GRU": partial(nn.GRU, num_layers=2, bias=False, batch_first=True),
    "linear_rnn": partial(LinearRnn, negative_eigenvalues=True),
    "stack_rnn": STACK,
}
DATA = levels_of(Dyck1(), 1, n=60)


def assert_close(first, second):
    for name, weights in first.value.items():
        np.testing.assert_allclose(weights, second.value[name], atol=1e-4)
    assert first.curves["loss"][-1][1] == pytest.approx(second.curves["loss"][-1][1], rel=1e-3)


@pytest.mark.parametrize("model", BATCHABLE)
def test_a_group_trains_as_the_module_does_by_itself(model):
    keys = {"max_steps": 5, "optimizer": "sgd", "learning_rate": 0.3, "kernel": False}
    grouped, alone = (
        trainer_for(Dyck1.space, BATCHABLE[model], 5, vmap=each, **keys) for each in (True, False)
    )
    requests = [request_for(grouped, seed, DATA) for seed in (0, 7)]
    assert grouped.backend_name(requests[0]) == "vmapped"
    assert grouped.batches_seeds
    assert alone.backend_name(requests[0]) == "single"
    assert_close(train_batched(requests)[1], trained(alone, 7, DATA))


def test_a_group_honours_all_the_options():
    data, keys = levels_of(Counting(), 2, n=60), {"max_steps": 9, "optimizer": "sgd"}
    grouped, alone = (
        trainer_for(Counting().space, Gated, vmap=each, **keys) for each in (True, False)
    )
    options = {"conditioning": TimeEmbedding("both", 2, 2), "hidden": 4, "steps": 6}
    start = trained(alone, 0, data, **options).value
    options["penalty"] = QuadraticPenalty(
        start, {name: 0 * each + 9 for name, each in start.items()}
    )
    options |= {"objective": WorstLevels([1, 2], 0.5), "level_weights": {1: 0.3, 2: 0.7}}
    assert grouped.backend_name(request_for(grouped, 1, data, **options)) == "vmapped"
    found, expected = (trained(each, 1, data, **options) for each in (grouped, alone))
    assert_close(found, expected)
    assert found.steps == 6


@pytest.mark.parametrize(
    ("model", "keys"),
    [(Gated, {"hidden": 3, "batch_size": 7}), (Gated, {"restarts": 3}), (STACK, {"restarts": 3})],
    ids=["odd sizes", "restarts", "kernel"],
)
def test_a_replica_is_bit_identical_whoever_trains_beside_it(model, keys):
    trainer = trainer_for(Dyck1.space, model, max_steps=6, **keys)
    requests = [request_for(trainer, seed, DATA) for seed in (3, 19, 39, 0, 2**62, 6)]
    together = train_batched(requests)
    for index in 1, 2, 5:
        (alone,) = train_batched([requests[index]])
        assert same_weights(alone.value, together[index].value)
        assert (alone.curves, alone.report) == (together[index].curves, together[index].report)
    assert not same_weights(together[1].value, together[2].value)


@pytest.mark.parametrize("model", [Gated, STACK], ids=["vmapped", "kernel"])
def test_a_neighbour_that_diverges_and_stops_moves_no_bit(model):
    trainer = trainer_for(Dyck1.space, model, max_steps=60, early_stop=False)
    alone = trained(trainer, 1, DATA)
    broken = {name: np.full_like(each, np.nan) for name, each in alone.value.items()}
    first, second = train_batched(
        [request_for(trainer, 0, DATA, broken), request_for(trainer, 1, DATA)]
    )
    assert first.curves["loss"] == [(50, None)]
    assert same_weights(second.value, alone.value)


class Quirky(Gated):
    def __init__(self, quirk, inputs, hidden):
        super().__init__(inputs, hidden)
        self.quirk, self.calls, self.seen, self.unsaved = quirk, 0, [], torch.randn(hidden)
        self.temperature = 1 + 0.0 * hidden
        self.norm = nn.BatchNorm1d(hidden, affine=False)

    def forward(self, vectors):
        return self.quirk(self, super().forward(vectors))


def annealed(module, x):
    module.calls += 1
    return x * (1 + module.calls // 100)


def cooled(module, x):
    for _ in range(2):
        module.temperature *= 1 - 1e-9
    return x * module.temperature


def masked(inputs, hidden):
    (module := Gated(inputs, hidden)).decay.register_hook(lambda grad: 1e3 * grad + 1)
    return module


QUIRKS = {
    "dropout": lambda module, x: nn.functional.dropout(x, 0.1, module.training),
    "a branch on the data": lambda _, x: x if x.sum() > 0 else -x,
    "a counter": annealed,
    "a temperature": cooled,
    "weights that it clamps": lambda module, x: x + 0 * module.decay.data.clamp_(max=9),
    "weights that it replaces": lambda module, x: (
        setattr(module.decay, "data", 1 * module.decay) or x
    ),
    "no rule in vmap": lambda _, x: x + 0 * torch.histc(x.detach(), 1),
    "a log": lambda module, x: module.seen.append(1) or x,
    "running statistics": lambda module, x: module.norm(x.mT).mT,
    "a tensor that is no buffer": lambda module, x: x + module.unsaved,
    "NumPy's random numbers": lambda _, x: x * np.random.default_rng().normal(),
}
ALONE = {name: partial(Quirky, quirk) for name, quirk in QUIRKS.items()} | {
    "a hook on a gradient": masked,
    "large operations": partial(Transformer, layers=2, heads=4, positions="none"),
}


@pytest.mark.parametrize("model", ALONE)
def test_what_a_group_would_get_wrong_trains_alone(model):
    # Twice, as torch gives some warnings only once.
    for trainer in (trainer_for(Dyck1.space, ALONE[model], kernel=False) for _ in range(2)):
        assert trainer.backend_name(request_for(trainer, 0, DATA)) == "single"


def test_that_module_without_its_quirk_is_grouped():
    trainer = trainer_for(Dyck1.space, partial(Quirky, lambda _, x: x))
    assert trainer.backend_name(request_for(trainer, 0, DATA)) == "vmapped"


def test_a_replay_follows_its_inputs_through_views_and_changes_in_place():
    def compute(x):
        total = torch.zeros(2, 3)
        total += x.T.exp()
        total[0] *= x[:, 1].sort().values
        return total.unsqueeze_(0).mT.reshape(-1) @ torch.arange(6.0)

    x = torch.ones(3, 2)
    with Recording() as recording:
        result = compute(x)
    functions = replayable(recording.calls, [result])
    for scale in -1, 2:
        x.copy_(scale * torch.linspace(0, 1, 6).view(3, 2))
        replay(functions)
        assert torch.equal(result, compute(x))
