from functools import partial
from statistics import fmean

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from helpers import configured, fitted, levels_of, risk_on, same_weights, trainer_for
from peanobench import QuadraticPenalty, TrainOptions
from peanobench.data import subset
from peanobench.methods.ewc import Ewc, fisher_information, summed
from peanobench.methods.finetune import Finetune, Resizing, widths
from peanobench.methods.fitting import fit
from peanobench.methods.loading import FittedMethod, build_trainer
from peanobench.methods.progressive import Progressive
from peanobench.methods.replay import Replay
from peanobench.metrics import forgetting
from peanobench.tasks.dyck1 import Dyck1
from peanobench.tasks.mazes import Mazes
from peanobench.training.data import Sampler
from peanobench.training.network import Network, seeded_torch, weights_of
from peanobench.training.trainer import ModelTrainer
from peanobench.utils import stream
from toy_tasks import AtGround, Contrary

methods = pytest.mark.parametrize("method", ["finetune", "replay", "ewc", "progressive"])
BRIEF = ["tuned=none", "train.max_steps=3"]


def fitted_as(overrides, task, data):
    """The method of a brief run with these overrides, fitted with seed 0."""
    config = configured(*BRIEF, *overrides)
    return fit(config, build_trainer(config, task.space), {0: data})[0]


def weights_by_stage(method):
    return [stage["weights"] for stage in method.state["stages"]]


def stage_figures(method, name):
    return [stage[name] for stage in method.learner.summary().report["stages"].values()]


@pytest.fixture
def requests_made(monkeypatch):
    requests, train = [], ModelTrainer.train

    def watched(self, given):
        requests.extend(given)
        return train(self, given)

    monkeypatch.setattr(ModelTrainer, "train", watched)
    return requests


def test_replay_and_ewc_forget_less_than_finetuning_on_conflicting_levels():
    trainer, tests = trainer_for(Contrary.space, max_steps=600), levels_of(Contrary(), 2, seed=99)
    data = {seed: levels_of(Contrary(), 2, seed=seed) for seed in range(5)}

    def measured(method, **keys):
        stages = [each.stages() for each in fitted(partial(method, **keys), trainer, data).values()]
        matrices = [
            [[risk_on(each[f"stage_{row}"], test) for test in tests.values()] for row in tests]
            for each in stages
        ]
        return forgetting(matrices), fmean(matrix[1][1] for matrix in matrices)

    assert measured(Finetune)[0] > 0.9
    assert max(measured(Replay, memory=50, share=0.5)) < 0.1
    lost, new_risk = measured(Ewc, penalty=10_000.0, fisher_examples=100)
    assert lost < 0.2
    # A frozen network would forget nothing either, and have a risk of 1 here.
    assert new_risk < 0.7


@pytest.mark.parametrize(
    ("task", "overrides"),
    [(Dyck1(), ["train.max_steps=60"]), (Mazes(), ["task=mazes", "train.head_steps=0"])],
    ids=["words", "mazes"],
)
def test_ewc_without_a_penalty_and_replay_without_a_memory_are_finetuning(task, overrides):
    def last_weights(*method):
        return weights_by_stage(fitted_as([*overrides, *method], task, levels_of(task, 3, 40)))[-1]

    plain = last_weights("method=finetune")
    assert same_weights(plain, last_weights("method=ewc", "method.penalty=0"))
    assert same_weights(plain, last_weights("method=replay", "method.memory=0"))
    assert not same_weights(plain, last_weights("method=ewc"))
    assert not same_weights(plain, last_weights("method=replay"))


@methods
def test_every_stage_takes_its_steps_on_its_own_data(method, requests_made):
    data = levels_of(Dyck1(), 3)
    overrides = f"method={method}", "train.max_steps=70", "train.early_stop=false"
    result = fitted_as(overrides, Dyck1(), data)
    assert (stage_figures(result, "steps"), result.learner.summary().steps) == ([70] * 3, 210)
    for level, request in zip(data, requests_made, strict=True):
        assert np.array_equal(request.data[level].inputs, data[level].inputs)
        assert max(request.data) == level
        remembered = sum(map(len, request.data.values())) - len(data[level])
        assert remembered == [0, *stage_figures(result, "stored_examples")][level - 1]
    first, second, third = (each["readout.weight"] for each in weights_by_stage(result))
    assert (first != second).all()
    assert (second != third).all()


def test_a_stage_starts_from_the_last_and_trains_even_if_that_fits_already(requests_made):
    batch = levels_of(Contrary(), 1)[1]
    result = fitted(Finetune, trainer_for(Contrary.space), {0: {1: batch, 2: batch}})[0]
    assert same_weights(requests_made[1].start, weights_by_stage(result)[0])
    assert stage_figures(result, "steps")[1] == 50


def test_replay_keeps_an_even_bounded_sample_and_draws_its_share(requests_made):
    data = levels_of(Dyck1(), 4, 1000)
    replay = partial(Replay, memory=300, share=0.25)
    result = fitted(replay, trainer_for(Dyck1.space, max_steps=1), {0: data})[0]
    assert stage_figures(result, "stored_examples") == [300] * 4
    last = requests_made[-1]
    for level in 1, 2, 3:
        assert 70 < len(last.data[level]) < 130
        seen = set(map(bytes, data[level].inputs))
        assert set(map(bytes, last.data[level].inputs)) <= seen
    assert (Sampler(last).draw(stream(), 10_000).levels < 4).mean() == pytest.approx(0.25, abs=0.02)


def test_progressive_leaves_its_old_columns_untouched_and_reads_them():
    trainer, data = trainer_for(Contrary.space), levels_of(Contrary(), 3)
    short, long = (
        fitted(Progressive, trainer, {0: {level: data[level] for level in levels}})[0]
        for levels in ([1, 2], [1, 2, 3])
    )
    assert all(map(same_weights, weights_by_stage(short), weights_by_stage(long)))
    assert [risk_on(long.at(level), data[level]) for level in data] == [0, 0, 0]
    # A column has 16 x (5 tokens + 16 + 2 biases) + 34 weights, and 16 x 16 for each older one.
    assert stage_figures(long, "parameters") == [402, 402 * 2 + 256, 402 * 3 + 256 * 3]
    inputs = data[3].inputs
    before = long.at(3).logits(inputs)
    weights_by_stage(long)[0]["layer.weight_ih_l0"][:] = 0
    after = FittedMethod(Progressive(), long.state, long.learner).at(3).logits(inputs)
    assert not np.array_equal(before, after)


def test_resources_by_hand():
    data = {0: levels_of(Contrary(), 2, 30)}
    ewc = partial(Ewc, penalty=1.0, fisher_examples=20)
    result = fitted(ewc, trainer_for(Contrary.space, max_steps=2), data)[0]
    assert stage_figures(result, "parameters") == [402, 402]
    assert stage_figures(result, "stored_examples") == [0, 0]
    assert stage_figures(result, "stored_numbers") == [804, 804]
    assert stage_figures(result, "work") == [2 * 32 + 20, 4 * 32 + 40]


def test_widths_follow_the_phases_within_their_limits():
    assert widths(16, ["grow", "fixed", "shrink"], 1.5, 5) == [16, 24, 24, 16, 11]
    assert widths(2, "shrink", 1.01, 4) == [2, 1, 1, 1]
    assert widths(600, "grow", 2, 3) == [600, 1024, 1024]


@methods
@pytest.mark.parametrize("model", ["lstm", "transformer", "message_passing", "conv"])
def test_capacity_grows_and_shrinks_with_every_method_and_model(method, model):
    name, task = ("dyck1", Dyck1()) if model in ("lstm", "transformer") else ("mazes", Mazes())
    choices = f"task={name}", f"method={method}", f"model={model}", "model.hidden=6"
    changes = "method.capacity=[grow,shrink]", "method.resize=2", "train.batch_size=4"
    data = levels_of(task, 3, 8)
    result = fitted_as([*choices, *changes], task, data)
    assert stage_figures(result, "hidden") == [6, 12, 6]
    assert result.at(3)(data[3].inputs).shape == data[3].targets.shape


@pytest.mark.parametrize("cell", ["rnn", "gru", "lstm"])
def test_new_units_change_no_answer_and_are_the_first_to_go(cell):
    trainer = trainer_for(Dyck1.space, cell)
    with seeded_torch(stream(cell)):
        small, wide = (trainer.build(TrainOptions(hidden=n), compiled=False) for n in (5, 9))
    grown = Resizing(weights_of(small), 5, weights_of(wide), 9).weights(weights_of(small))
    inputs = torch.tensor(levels_of(Dyck1(), 2, 20)[2].inputs).long()
    torch.testing.assert_close(trainer.load(grown, TrainOptions(hidden=9))(inputs), small(inputs))
    for name in "layer.weight_hh_l0", "readout.weight":
        grown[name][:, 5:] = 0
    assert same_weights(Resizing(grown, 9, weights_of(small), 5).weights(grown), weights_of(small))


@pytest.mark.parametrize("task", [Dyck1(), AtGround()], ids=["word", "positions"])
def test_fisher_information_agrees_with_a_sum_over_every_answer(task):
    trainer, examples = trainer_for(task.space, hidden=3), levels_of(task, 2, 3)[2]
    with seeded_torch(stream()):
        network = Network(trainer.build(), task.space)
    weights, exact = network.module.layer.weight_hh_l0, 0
    for inputs, targets in zip(examples.inputs, examples.targets, strict=True):
        logs = network.module(torch.tensor(inputs)[None].long()).view(-1, 2).log_softmax(1)
        scored = logs[targets.ravel() >= 0]
        for log in scored.flatten():
            (gradient,) = torch.autograd.grad(log, weights, retain_graph=True)
            exact += log.detach().exp() * gradient**2 / (len(scored) * len(examples))
    repeated = subset(examples, np.arange(1200) % 3)
    estimate = fisher_information(network, repeated, stream())["layer.weight_hh_l0"]
    np.testing.assert_allclose(estimate, exact, rtol=0.2)


@given(st.lists(st.integers(-9, 9), min_size=3, max_size=3), st.integers(0, 9), st.integers(0, 9))
def test_one_penalty_pulls_as_two_do(places, first, second):
    here, *centers = places
    penalties = [
        QuadraticPenalty({"w": np.array(float(center))}, {"w": np.array(float(importance))})
        for center, importance in zip(centers, (first, second), strict=True)
    ]
    pulls = [each.importance["w"] * (here - each.center["w"]) for each in penalties]
    one = summed(*penalties)
    assert one.importance["w"] * (here - one.center["w"]) == pytest.approx(sum(pulls), abs=1e-9)
