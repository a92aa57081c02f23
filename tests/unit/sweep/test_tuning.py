"""Search spaces, the choice among trials, and the shipped defaults."""

import json
import sys
from dataclasses import replace

import pytest

from helpers import ROOT, TESTS, configured
from peanobench.config.catalogue import Catalogue
from peanobench.config.plugins import plugin_folders
from peanobench.config.schema import leaves, settable_values
from peanobench.errors import BadInput
from peanobench.sweep.tuning import best_of, points_to_try, space_of
from tune_defaults import CELLS

SHIPPED = sorted((ROOT / "conf/tuned").glob("*/*/*.yaml"))
SIZE = "model.hidden", "train.restarts"


def test_a_trial_that_fits_beats_a_better_score_that_does_not_and_the_first_of_equals_wins():
    trials = [(0, 0.5), (1, 0.1), (0, 0.4), (0, 0.4)]
    scores = [{"failed_seeds": n, "score": score, "training_risk": n / 20} for n, score in trials]
    assert best_of(scores) == 2


@pytest.mark.parametrize(
    ("risk", "score", "winner"), [(0.005, 0.1, 1), (0.005, 0.45, 0), (0.03, 0.1, 0)]
)
def test_a_trial_that_all_but_fits_wins_if_it_clearly_extrapolates(risk, score, winner):
    only_fits = {"failed_seeds": 0, "score": 0.5, "training_risk": 0}
    assert (
        best_of([only_fits, {"failed_seeds": 2, "score": score, "training_risk": risk}]) == winner
    )


def test_a_trial_that_falls_short_wins_if_it_forgets_clearly_less():
    def winner(risk):
        trials = [(0, 0.25), (3, risk)]
        return best_of(
            [{"failed_seeds": n, "score": 0.5 + r, "training_risk": r} for n, r in trials]
        )

    assert [winner(0.1), winner(0.22)] == [1, 0]


def test_every_method_gets_the_same_number_of_different_trials_from_its_own_space():
    for path in (ROOT / "conf/method").glob("*.yaml"):
        config = configured(f"method={path.stem}", "tuned=none")
        if space := space_of(config, pinned=()):
            first, *others = points = points_to_try(config, space, 8)
            assert len({json.dumps(point) for point in points}) == 8
            assert first.items() <= dict(leaves(settable_values(config))).items()
            assert all(point[key] in space[key] for point in others for key in space)


@pytest.mark.parametrize("model", [path.stem for path in (ROOT / "conf/model").glob("*.yaml")])
def test_eight_trials_of_any_model_try_three_units_and_restarts(model):
    config = configured("method=erm", f"model={model}", "tuned=none")
    points = points_to_try(config, space_of(config, pinned=()), 8)
    assert min(point["model.hidden"] for point in points) == 3
    assert max(point["train.restarts"] for point in points) > 1


def test_a_space_may_be_smaller_than_the_budget_but_not_reach_into_the_protocol():
    config = configured("method=erm", "tuned=none")
    space = space_of(config, pinned={"train.learning_rate", *SIZE})
    assert points_to_try(config, space, 8) == [
        {"train.weight_decay": value} for value in (0.01, 0.0)
    ]
    config = replace(config, method=replace(config.method, search={"task.examples": [10]}))
    with pytest.raises(BadInput, match="unknown key to search"):
        space_of(config, pinned=())


def test_the_shipped_defaults_are_what_their_searches_chose():
    assert SHIPPED
    for path in SHIPPED:
        task, method, model = path.with_suffix("").parts[-3:]
        config = configured(f"task={task}", f"method={method}", f"model={model}")
        assert config.is_tuned, path
        head, *rows = (line.split() for line in path.read_text().splitlines() if line[:3] == "#  ")
        tried = [map(float, row[head.index("failed") :][:4]) for row in rows]
        scores = [{"failed_seeds": n, "training_risk": r, "score": s} for n, _, r, s in tried]
        assert rows[best_of(scores)][-1] == "best", path
        assert config.search_depth == (4 if task in CELLS else 3), path


@pytest.mark.parametrize("task", ["dyck1", "counting", "mazes"])
def test_a_shipped_variant_has_the_optimiser_of_the_method_that_it_extends(task):
    def optimiser(method):
        return configured(f"task={task}", f"method={method}").train

    assert optimiser("erm") == optimiser("vrex") == optimiser("groupdro")
    assert optimiser("finetune") == optimiser("ewc") == optimiser("replay")


def test_only_keys_that_have_an_effect_are_searched():
    def space(*overrides, pinned=(), **search):
        config = configured(*overrides, "tuned=none")
        method = replace(config.method, search={**config.method.search, **search})
        return set(space_of(replace(config, method=method), pinned))

    assert space("method=successor_rpni") == set()
    resize = {"method.resize": [1.5, 2]}
    assert "method.resize" not in space("method=finetune", **resize)
    assert "method.resize" in space("method=finetune", "method.capacity=grow", **resize)
    linear = "method=prospective", "method.embedding=linear"
    assert "method.frequencies" in space(*linear) - space(*linear, pinned={"method.embedding"})


def test_no_two_trials_differ_only_in_a_key_without_effect():
    config = configured("method=prospective", "tuned=none")
    points = points_to_try(
        config, space_of(config, {"train.learning_rate", "train.weight_decay", *SIZE}), 8
    )
    assert sorted(point["method.embedding"] for point in points) == [
        *["both"] * 2,
        *["fourier"] * 2,
        "linear",
    ]


def test_a_lightning_module_is_searched_only_on_the_train_keys_that_it_takes(monkeypatch):
    monkeypatch.setattr("sys.path", list(sys.path))
    with plugin_folders([TESTS / "stores/plugins"]):
        config = Catalogue().defaults(method="hardest")
    assert config.method.arguments["learning_rate"] == config.train.learning_rate
    assert set(space_of(config, pinned=())) == {"train.learning_rate", *SIZE}
