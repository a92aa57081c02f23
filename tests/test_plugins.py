"""Users' own components: found in folders and packages, and named when they are broken."""

import ast
import re
import sys
from functools import partial

import numpy as np
import pytest
import torch
from lightning.pytorch import LightningModule
from torch import nn

import peanobench
from helpers import (
    QUICK,
    ROOT,
    assert_refused,
    dyck,
    export,
    fitted,
    levels_of,
    output,
    peano,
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

HERE = "--config-dir", "."
TINY = *QUICK, "logger=none", "method=erm"
TASK = """
from peanobench.tasks.reverse import Reverse

class Mine(Reverse):
    def __init__(self, rate=0.5, loud=False):
        pass
"""
YAML = "kind: task\n_target_: {}.Mine\nform: seq2seq\nrate: 0.5\nloud: false\n"


def put(folder, name, code=TASK, config=None):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / f"{name}.py").write_text(code)
    (folder / f"{name}.yaml").write_text(config or YAML.format(name))


@pytest.fixture
def install(tmp_path, monkeypatch):
    """As pip would. A warm start takes this process's path."""
    monkeypatch.syspath_prepend(site := tmp_path / "site")

    def package(name, task, entry=None):
        put(site / name, task, config=YAML.format(f"{name}.{task}"))
        (site / name / "__init__.py").touch()
        (about := site / f"{name}-1.dist-info").mkdir()
        (about / "METADATA").write_text(f"Name: {name}\nVersion: 1\n")
        (about / "entry_points.txt").write_text(f"[peanobench.plugins]\n{task} = {entry or name}\n")

    return package


def test_its_own_keys_can_be_set_and_others_are_refused(tmp_path):
    put(tmp_path / "task", "mine")
    run = "run", *HERE, "task=mine", *TINY
    output(*run, "task.rate=2", cwd=tmp_path)
    (record,) = export(tmp_path)
    assert (record["config"]["task"]["rate"], record["model"]) == (2, "lstm")
    assert_refused(peano(*run, "task.rat=2", cwd=tmp_path), "the nearest is 'task.rate'")
    assert_refused(peano(*run, "+task.new=2", cwd=tmp_path), "unknown key 'task.new'")
    assert_refused(peano(*run, "task.rate=fast", cwd=tmp_path), "'fast' is not a number")


@pytest.mark.parametrize("line_end", ["\r\n", "\r"])
def test_a_config_is_found_however_it_was_saved(line_end, tmp_path, monkeypatch):
    text = "\ufeff# Mine\nkind: task\n_target_: mine.Mine\n".replace("\n", line_end)
    (tmp_path / "mine.yaml").write_bytes(text.encode())
    monkeypatch.setenv("PEANO_CONFIG_DIR", str(tmp_path))
    monkeypatch.setattr("sys.path", list(sys.path))
    assert plugins().component(("task", "mine")).config["_target_"] == "mine.Mine"


BROKEN = {
    "raises": (TASK + "1 / 0", None, "ZeroDivisionError"),
    "heavy": ("import torch\nraise RuntimeError('no')", None, "RuntimeError"),
    "exits": (TASK + "import sys; sys.exit(3)", None, "SystemExit: 3"),
    "syntax": ("import torch\ndef f(:", None, "syntax.py, line 2"),
    "lacks": ("import torch\nimport not_there", None, "no module named 'not_there'"),
    "unnamed": ("", None, "unnamed.py has no Mine"),
    "astray": (TASK, YAML.format("elsewhere"), "elsewhere.Mine is not to be found"),
    "queue": (TASK, None, "Python's own"),
    "slip": (TASK, "kind: task\n_target_: [\n", "slip.yaml, line 3"),
    "aimless": (TASK, "kind: task\nform: word\n", "_target_ needs a value"),
    "mistyped": (TASK, YAML.format("mistyped") + "horizon: far\n", "horizon"),
}


def test_broken_plugins_are_named_and_the_rest_work(install, tmp_path):
    for name, (code, config, _) in BROKEN.items():
        put(tmp_path, name, code, config)
    install("good_one", "good")
    install("lost_one", "lost", entry="nowhere")
    (tmp_path / "pod.yaml").write_text("kind: Pod\n")
    listing = peano("list", *HERE, cwd=tmp_path)
    warnings = listing.stderr.splitlines()
    assert (listing.returncode, len(warnings)) == (0, len(BROKEN) + 1), listing.stderr
    assert "lost_one" in warnings[0]
    assert "\n  good " in listing.stdout
    for name, (_, _, cause) in BROKEN.items():
        (warning,) = (line for line in warnings if f"task {name} is broken" in line)
        assert cause in warning
        assert f"\n  {name} " not in listing.stdout

    sweep = peano("run", *HERE, "task=good,raises,slip", *TINY, cwd=tmp_path)
    assert sweep.returncode == 0
    assert "skipped: task raises is broken" in sweep.stderr
    assert [record["task"] for record in export(tmp_path)] == ["good"]
    assert "good" in output("leaderboard", *HERE, cwd=tmp_path)


@pytest.mark.parametrize(
    ("code", "config", "cause"),
    [BROKEN["raises"], BROKEN["slip"], (TASK, YAML.format("mine") + "exmaples: 5", "'exmaples'")],
)
def test_to_ask_for_a_broken_plugin_alone_is_bad_input(code, config, cause, tmp_path):
    put(tmp_path, "mine", code, config)
    result = peano("run", *HERE, "task=mine", cwd=tmp_path)
    assert_refused(result, "task mine is broken", cause.replace("slip", "mine"))


def test_two_plugins_with_one_name_are_an_error_that_names_both(install, tmp_path):
    install("first_one", "twin")
    install("second_one", "twin")
    result = peano("run", "task=twin", cwd=tmp_path)
    assert_refused(result, "task twin", "package first_one", "package second_one")
    listing = peano("list", cwd=tmp_path)
    assert (listing.returncode, listing.stderr) == (2, result.stderr)
    other = peano("run", "dry_run=true", cwd=tmp_path)
    assert (other.returncode, "second_one" in other.stderr) == (0, True)


@pytest.mark.parametrize("packaged", [False, True], ids=["folder", "package"])
def test_a_plugin_takes_the_place_of_a_built_in_with_a_warning(packaged, install, tmp_path):
    (tmp_path / "own").mkdir()
    if packaged:
        install("usurper", "addition")
    else:
        put(tmp_path / "own", "addition")
    result = peano("run", "-cd", "own", "task=addition", *TINY, cwd=tmp_path)
    assert "takes the place of the built-in task addition" in result.stderr
    (record,) = export(tmp_path)
    assert record["space"]["symbols"] == list("abcd")
    assert list(record["config"]["sources"]) == ["task"]
    assert record["config"]["model"]["hidden"] == 16
    assert peano("list", "-cd", "own", cwd=tmp_path).returncode == 0


def test_a_package_gets_none_of_what_was_tuned_for_the_built_in_of_its_name(install, tmp_path):
    install("usurper", "counting")
    cell = "run", "task=counting", "model=rnn", *TINY
    output(*cell, cwd=tmp_path)
    assert "to run []" in output(*cell, "tuned=none", "dry_run=true", cwd=tmp_path)
    (own := tmp_path / "site/usurper/tuned/counting/erm").mkdir(parents=True)
    (own / "rnn.yaml").write_text("# @package _global_\ntrain:\n  learning_rate: 0.5\n")
    assert "learning_rate: 0.5" in output(*cell, "--cfg", "job", cwd=tmp_path)


def test_a_users_experiment_takes_the_place_of_a_built_in_with_a_warning(tmp_path):
    (tmp_path / "experiment").mkdir()
    (tmp_path / "experiment/brackets.yaml").write_text("# @package _global_\n# Mine\ndepth: 3\n")
    result = peano("run", *HERE, "experiment=brackets", "dry_run=true", cwd=tmp_path)
    assert "takes the place of the built-in experiment brackets" in result.stderr
    assert [line.split(":")[0][-7:] for line in result.stdout.splitlines()] == ["depth=3"]
    assert re.search(r"brackets +Mine", output("list", *HERE, cwd=tmp_path))


def test_a_stored_result_needs_its_plugin_and_says_if_that_has_changed(tmp_path):
    put(
        tmp_path,
        "net",
        "from torch.nn import GRU",
        "kind: model\n_target_: net.GRU\nbatch_first: true",
    )
    output("run", *HERE, "model=net", *TINY, cwd=tmp_path)
    predict = "predict", export(tmp_path)[0]["id"], "-"
    assert_refused(peano(*predict, cwd=tmp_path), "model 'net'", "--config-dir")
    assert "changed" not in peano(*predict, *HERE, cwd=tmp_path, stdin="()\n").stderr
    (tmp_path / "net.py").write_text("from torch.nn import GRU  # mended")
    result = peano(*predict, *HERE, cwd=tmp_path, stdin="()\n")
    assert result.stdout in ("0\n", "1\n")
    assert "the code of model net has changed" in result.stderr


@pytest.mark.parametrize("name", ["../up", "dyck1", "true", "1st", "there"])
def test_new_refuses_a_name_that_would_not_work_and_writes_nothing(name, tmp_path):
    (tmp_path / "there").mkdir()
    assert_refused(peano("new", "task", name, cwd=tmp_path), name)
    assert [path.name for path in tmp_path.rglob("*")] == ["there"]


def test_the_built_in_tasks_use_the_public_names():
    for file in (ROOT / "tasks").glob("*.py"):
        for node in ast.walk(ast.parse(file.read_text())):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("peanobench."):
                assert not {each.name for each in node.names} & set(peanobench.__all__), file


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
