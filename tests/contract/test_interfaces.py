"""What a plugin can do through the public API, which is all that a built-in can."""

from dataclasses import dataclass

import numpy as np
import pytest
import torch
from torch import nn

import peanobench
from helpers import dyck, encode, levels_of, request_for, same_weights, trained, trainer_for
from peanobench import Method, Objective, Outcome, OutOfReach, Successor, TrainOptions
from peanobench.method import overrides
from peanobench.methods import Erm
from peanobench.models import Recurrent
from peanobench.models.recurrent import Lstm
from peanobench.tasks.dyck1 import Dyck1
from peanobench.training import Network, train_batched

SMALL = "depth=2", "horizon=5", "task.examples=500", "task.test_examples=40", "logger=none"


@pytest.fixture
def result_of(tmp_path):
    def run(kind, target, *overrides, keys=""):
        text = f"kind: {kind}\n_target_: {__name__}.{target.__name__}\n{keys}"
        (tmp_path / "mine.yaml").write_text(text)
        choice = "model=mine" if kind == "model" else "method=mine"
        store = tmp_path / "results"
        (result,) = peanobench.run(
            *SMALL, choice, *overrides, config_dir=tmp_path, store=store
        ).values()
        return result

    return run


class Squared(Objective):
    def forward(self, losses, levels):
        return losses.square().mean()


class Everything(Method):
    def fit(self, data, learner):
        first = learner.train({1: data[1]}, options=TrainOptions(objective=Squared()))
        margins = np.ptp(learner.network(first).logits(data[1].inputs), axis=1)
        learner.report("margin", lowest=margins.min(), shape=margins.shape)
        learner.report("doubt", failure="it says so")
        return {"first": first, "last": learner.train(data, start=first)}

    def hypothesis(self, state, level, learner):
        return learner.network(state["last"])

    def stages(self, state, learner):
        return {
            "stage_1": learner.network(state["first"]),
            "stage_2": self.hypothesis(state, 2, learner),
        }


def test_a_method_has_objectives_logits_reports_and_stages(result_of):
    record = result_of("method", Everything).record
    assert (record["training_path"], record["failed_stage"]) == ("kernel", "doubt")
    assert (record["reason"], record["report"]["margin"]["shape"]) == ("it says so", [500])
    assert record["report"]["margin"]["lowest"] > 0
    assert list(record["report"]["base_model"]) == ["1", "2"]
    assert record["risk_matrix"][1] == [record["risk"]["1"], record["risk"]["2"]] == [0, 0]
    assert record["risk_matrix"][0][1] > 0


class Lazy(Successor):
    """It makes no automaton above level 3, and nothing above level 4."""

    def fit(self, space, models, data, seed):
        return Outcome({"states": len(models[-1])}, report={"seen": len(models)})

    def step(self, state, model):
        raise AssertionError("advance is the way")

    def advance(self, state, model, times):
        if (level := len(model) - 1 + times) > 4:
            raise OutOfReach("that is all", dyck(4), 2)
        return dyck(level) if level <= 3 else lambda inputs: dyck(level)(inputs)


def test_a_successor_can_be_lazy_and_report(result_of):
    result = result_of("successor", Lazy)
    assert (result.record["failed_stage"], result.record["reach"]) == (None, 4)
    assert result.record["report"]["successor"] == {"seen": 2}
    assert result.predict(["(())", "(((())))", "((()"]) == ["1", "?", "0"]
    assert result.predict(["(((())))"], level=4) == ["1"]


class Peeks(Erm):
    def training_levels(self, depth, horizon):
        return list(range(1, horizon + 1))


def test_only_a_reference_may_ask_for_test_levels(result_of):
    with pytest.raises(peanobench.RunFailed):
        result_of("method", Peeks)
    record = result_of("method", Peeks, "method.paradigm=reference", "train.max_steps=1").record
    assert (record["ranked"], record["training_examples"]) == (False, 5 * 500)


class Masked(nn.Linear):
    """The mean of the whole word at every position, which padding would spoil."""

    def forward(self, vectors, mask):
        means = vectors.sum(dim=1, keepdim=True) / mask.sum(dim=1)[:, None, None]
        return super().forward(means).expand(-1, vectors.shape[1], -1)


def test_a_model_that_needs_a_mask_gets_one():
    network = Network(trainer_for(Dyck1.space, Masked).build(), Dyck1.space)
    padded, alone = network.logits(encode(["()", "(())(())"])), network.logits(encode(["()"]))
    np.testing.assert_allclose(padded[:1], alone, atol=1e-6)


class Doubled(Lstm):
    def forward(self, vectors):
        return 2 * super().forward(vectors)


def hooked(inputs, hidden):
    (model := Lstm(inputs, hidden)).layer.register_forward_hook(lambda *_: None)
    return model


@pytest.mark.parametrize(
    ("model", "backend"),
    [
        (lambda inputs, hidden: Recurrent(nn.GRU(inputs, hidden, batch_first=True)), "kernel"),
        (lambda inputs, hidden: Recurrent(nn.GRU(inputs, hidden, 2, batch_first=True)), "vmapped"),
        (lambda i, h: Recurrent(nn.RNN(i, h, nonlinearity="relu", batch_first=True)), "vmapped"),
        (Doubled, "single"),
        (hooked, "single"),
    ],
)
def test_the_kernel_takes_any_standard_layer_and_never_skips_a_change(model, backend):
    trainer = trainer_for(Dyck1.space, model, max_steps=2)
    assert trainer.backend_name(request_for(trainer, 0, levels_of(Dyck1(), 1))) == backend
    module, words = trainer.load(trained(trainer, 0, levels_of(Dyck1(), 1)).value), encode(["(())"])
    vectors = nn.functional.one_hot(torch.tensor([[2, 0, 0, 1, 1]])).float()
    expected = module.readout(module.body(vectors)[:, -1]).detach()
    np.testing.assert_allclose(Network(module, Dyck1.space).logits(words), expected, atol=1e-5)


class Noisy(Objective):
    def forward(self, losses, levels):
        return (torch.rand_like(losses) * losses).mean()


@pytest.mark.parametrize("kernel", [True, False])
def test_a_random_objective_does_not_depend_on_the_seeds_beside_it(kernel):
    trainer, data = trainer_for(Dyck1.space, max_steps=60, kernel=kernel), levels_of(Dyck1(), 2)
    _, beside = train_batched([request_for(trainer, s, data, objective=Noisy()) for s in (0, 1)])
    assert same_weights(beside.value, trained(trainer, 1, data, objective=Noisy()).value)
    assert not same_weights(beside.value, trained(trainer, 1, data).value)


def test_an_objective_with_parameters_is_refused_since_they_would_not_be_trained():
    (objective := Squared()).scale = nn.Parameter(torch.ones(()))
    with pytest.raises(ValueError, match="Squared has parameters"):
        trained(trainer_for(Dyck1.space), 0, levels_of(Dyck1(), 1), objective=objective)


def test_a_hook_is_known_by_its_parameters_and_gives_way_to_what_it_would_skip(caplog):
    @dataclass
    class Own(Erm):
        stages: int
        rate: float

        def fit(self, data, learner):
            return {}

        def training_levels(self, data):
            return []

    assert Own(3, 0.5).stages == 3
    assert overrides(Erm, "fit_seeds", shortcut_for="fit")
    assert not overrides(Own, "fit_seeds", shortcut_for="fit")
    assert (overrides(Own, "stages"), overrides(Own, "training_levels")) == (False, False)
    assert caplog.messages == [
        "warning: peanobench will not call Own.training_levels, "
        "as its parameters are not (depth, horizon)"
    ]
