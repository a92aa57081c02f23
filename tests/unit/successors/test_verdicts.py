"""A successor is tested on a step that it has not seen."""

from dataclasses import asdict
from functools import partial

import numpy as np
import pytest

from helpers import dyck, encode, trainer_for
from peanobench import Automaton, Batch, Outcome, Successor, run
from peanobench.methods.inductive import OnWeights
from peanobench.successors.stepping import AutomatonSteps, learn_step
from peanobench.tasks.dyck1 import Dyck1
from peanobench.training.learner import SeedLearner


class Memoriser(Successor):
    def fit(self, space, models, data, seed):
        return asdict(models[-1])

    def step(self, state, model):
        return Automaton(**state)


class Boastful(Memoriser):
    def fit(self, space, models, data, seed):
        return Outcome(asdict(models[-1]), report={"verdict": "checked", "grounds": "trust me"})


class LookUp(Successor):
    def fit(self, space, models, data, seed):
        return {str(len(models[-2])): asdict(models[-1])}

    def step(self, state, model):
        return Automaton(**state[str(len(model))])


class Deeper(Successor):
    """A right successor. With fewer levels than it needs, it does what `otherwise` says."""

    def __init__(self, needs=2, otherwise=None):
        self.needs, self.otherwise, self.seen = needs, otherwise, []

    def fit(self, space, models, data, seed):
        self.seen.append((len(models), list(data)))
        return {"by": 1, "from": len(models)} if len(models) >= self.needs else self.otherwise()

    def step(self, state, model):
        return dyck(len(model) - 1 + state["by"])


def learned(successor, depth=4, **options):
    models = [dyck(level) for level in range(1, depth + 1)]
    data = {level: Batch(encode(["()"]), [1]) for level in range(1, depth + 1)}
    steps = partial(AutomatonSteps, successor)
    return learn_step(successor, steps, models, data, Dyck1.space, seed=0, **options)


@pytest.mark.parametrize(
    ("successor", "cause"),
    [(Memoriser, "does not give level 4"), (Boastful, "does not give"), (LookUp, "KeyError")],
)
def test_one_that_memorises_is_refuted(successor, cause):
    outcome = learned(successor())
    assert (outcome.failed_stage, outcome.report["verdict"]) == ("successor", "refuted")
    assert cause in outcome.reason


def test_a_right_one_is_checked_and_keeps_what_it_learned_from_all_levels():
    outcome = learned(successor := Deeper())
    assert (outcome.failed_stage, outcome.report["verdict"]) == (None, "checked")
    assert successor.seen == [(4, [1, 2, 3, 4]), (3, [1, 2, 3])]
    assert outcome.value == {"by": 1, "from": 4}


@pytest.mark.parametrize("otherwise", [lambda: None, lambda: Outcome(None), lambda: [][0]])
def test_a_right_one_that_needs_every_level_is_unchecked_and_does_not_fail(otherwise):
    outcome = learned(Deeper(4, otherwise))
    assert (outcome.failed_stage, outcome.report["verdict"]) == (None, "unchecked")


@pytest.mark.parametrize(("depth", "min_depth", "needed"), [(3, 2, 4), (4, 4, 5)])
def test_with_no_level_to_spare_there_is_a_warning(depth, min_depth, needed, caplog):
    outcome = learned(Memoriser(), depth, min_depth=min_depth)
    assert outcome.failed_stage is None
    assert f"unchecked, as it takes depth={needed}" in caplog.text


def test_one_that_checks_itself_is_fitted_once():
    successor = Deeper()
    successor.checks_itself = True
    assert (learned(successor).report, len(successor.seen)) == ({"rule": []}, 1)


class Drift(Successor):
    def fit(self, space, models, data, seed):
        return {name: models[-1][name] - models[-2][name] for name in models[-1]}

    def step(self, state, model):
        return {name: model[name] + state[name] for name in model}


@pytest.mark.parametrize(
    ("biases", "verdict"), [((-5, -3, -1, 1), "checked"), ((-1, -1, -1, 1), "refuted")]
)
def test_a_step_on_weights_is_held_out_too(biases, verdict):
    # These networks accept every word or none, by the sign of one bias. Level 4 needs "accept".
    learner = SeedLearner(trainer_for(Dyck1.space), seed=0)
    zeros = {name: 0 * each.numpy() for name, each in learner.untrained().state_dict().items()}
    trained = {
        level: Outcome(zeros | {"readout.bias": np.float32([0, bias])})
        for level, bias in enumerate(biases, start=1)
    }
    data = {level: Batch(encode(["()"]), [level == 4]) for level in trained}
    OnWeights(inducer=Drift(), reads="weights")._after_training(trained, data, learner)
    assert learner.summary().report["successor"]["verdict"] == verdict


def test_a_successor_that_writes_in_its_model_spoils_no_other_level():
    class Raising(Successor):
        fit = step = None

        def advance(self, state, model, times):
            model.outputs[:] += times
            return model

    steps, model = AutomatonSteps(Raising(), {}), dyck(1)
    assert [steps(model, times).outputs.tolist() for times in (1, 2)] == [[2, 1], [3, 2]]
    assert model.outputs.tolist() == [1, 0]


class Contrary(Dyck1):
    """Its test examples have the opposite labels."""

    def sample_test(self, level, n, rng):
        batch = self.sample(level, n, rng)
        return Batch(batch.inputs, 1 - batch.targets)


def test_a_rule_is_not_checked_if_the_method_is_wrong_at_a_training_level(tmp_path):
    keys = "task.examples=500", "task.test_examples=20", "horizon=5", "logger=none"
    (result,) = run(*keys, task=Contrary, method="successor_rpni", store=tmp_path).values()
    report = result.record["report"]["successor"]
    assert report["verdict"] == "unchecked"
    assert "exactly right, but its risk on the test examples of training level" in report["grounds"]
