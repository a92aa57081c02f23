"""Tasks, models and methods that are given as classes, from a script or a notebook."""

import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import nbformat
import numpy as np
import pytest
import torch
from nbclient import NotebookClient
from torch import nn

import peanobench as pb
from helpers import QUICK, ROOT, environment
from peanobench.methods.replay import Replay
from peanobench.models.conv import Conv
from peanobench.models.recurrent import Lstm
from peanobench.tasks.dyck1 import Dyck1
from peanobench.tasks.mazes import Mazes
from toy_tasks import Invert

pytestmark = pytest.mark.usefixtures("own_folder")


def run(*overrides, **keys):
    return pb.run(*QUICK, "logger=none", "method=erm", *overrides, **keys)


def made(scale):
    class Net(nn.Module):
        def __init__(self, inputs, hidden=6, bias=True):
            super().__init__()
            self.linear = nn.Linear(inputs, hidden, bias=bias)

        def forward(self, vectors):
            return scale * self.linear(vectors).cumsum(1)

    return Net


def test_a_built_ins_class_has_the_id_of_its_name():
    assert list(run(task=Dyck1, model=Lstm, method=Replay)) == list(
        run(model="lstm", method="replay")
    )


def test_a_class_that_is_defined_again_trains_again_only_if_it_changed():
    first, same, other = run(model=made(1)), run(model=made(1)), run(model=made(2))
    assert list(first) == list(same) != list(other)
    for scale, (id_,) in (1, first), (2, other):
        body = pb.load()[id_].network().module.body
        vectors = torch.ones(1, 1, 3)
        assert torch.equal(body(vectors), scale * body.linear(vectors))


def test_its_arguments_are_keys_that_can_be_swept():
    frame = run("model.bias=true,false", model=[made(1)], train={"batch_size": 4}).to_pandas()
    columns = frame[["model", "model.hidden", "model.bias", "train.batch_size"]]
    assert columns.to_numpy().tolist() == [["Net", 6, True, 4], ["Net", 6, False, 4]]
    with pytest.raises(pb.BadInput, match=r"nearest is 'model\.bias'"):
        run("model.bais=false", model=made(1))


class Modulo(pb.Task):
    def __init__(self, modulus):
        self.modulus, self.space = modulus, pb.Space("positions", "ab", range(modulus))

    def sample(self, level, n, rng):
        words = rng.integers(2, size=(n, level))
        return pb.Batch(words, np.pad(words.cumsum(1) % self.modulus, [(0, 0), (1, 0)]))


def test_a_tasks_form_is_found_even_if_it_needs_an_argument():
    with pytest.raises(pb.BadInput, match=r"task\.modulus"):
        run(task=Modulo)
    (result,) = run("task.modulus=3", task=Modulo).values()
    assert result.space == pb.Space("positions", "ab", "012")
    assert pb.dataset(Modulo, "task.modulus=5", levels=9).targets.max() == 4
    (grid,) = run(task=Invert, model=made(1)).values()
    assert grid.space.form == "grid"


def test_a_subclass_starts_from_its_parents_config():
    @dataclass(kw_only=True)
    class Forgetful(Replay):
        memory: int = 3

    class Small(Mazes): ...

    class Blocks(Conv): ...

    (result,) = run("depth=2", "horizon=3", method=Forgetful, task=Small, model=Blocks).values()
    config = result.record["config"]
    assert (config["method"]["memory"], config["method"]["share"]) == (3, 0.5)
    assert (result.record["paradigm"], config["model"]["family"]) == ("lifelong", "blocks")


def test_a_successor_class_runs():
    class Stay(pb.Successor):
        def fit(self, space, models, data, seed):
            return {}

        def step(self, state, model):
            return model

    (result,) = run("method.reads=weights", method=Stay).values()
    assert (result.record["status"], result.record["paradigm"]) == ("ok", "inductive")


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"model": nn.GRU(3, 3)}, "not an object of GRU"),
        ({"model": object}, "subclass of torch.nn.Module"),
        ({"task": Lstm}, "subclass of peanobench.Task"),
        ({"model": type("Net", (nn.Module,), {"__init__": lambda self: None})}, "inputs, hidden"),
        ({"model": [made(1), made(2)]}, "two classes are called Net"),
        ({"logger": object()}, "loggers="),
    ],
)
def test_what_is_no_component_is_refused(keys, cause):
    with pytest.raises(pb.BadInput, match=cause):
        run(**keys)


SCRIPT = """
import peanobench as pb
from torch import nn

class Net(nn.Module):
    def __init__(self, inputs, hidden):
        super().__init__()
        self.linear = nn.Linear(inputs, hidden)

    def forward(self, vectors):
        return self.linear(vectors).cumsum(1)
"""


def test_a_scripts_class_reaches_workers_and_is_found_again_by_another_process():
    def script(text):
        command = [sys.executable, "-c", text]
        return subprocess.run(
            command, env=environment(), capture_output=True, text=True, check=True
        )

    call = f"pb.run(*{QUICK}, '%s', method='erm', model=Net, seed=[0, 1], logger='none')"
    script(SCRIPT + call % "hydra.launcher.cores=2")
    predict = "print([len(each.predict(['()'])) for each in pb.load(%s).values()])"
    assert script(SCRIPT + call % "dry_run=false" + "\n" + predict % "").stdout == "[1, 1]\n"
    assert script(SCRIPT + predict % "").stdout == "[1, 1]\n"
    first, _ = pb.load().values()
    with pytest.raises(pb.BadInput, match=r"needs model 'Net'.*classes="):
        first.predict(["()"])
    exec(SCRIPT, names := {"__name__": "elsewhere"})
    assert len(pb.load(classes=[names["Net"]])[first.record["id"]].predict(["()"])) == 1


def test_the_example_notebook_runs_and_shows_a_table_and_its_figures():
    notebook = nbformat.read(ROOT / "docs/example.ipynb", as_version=4)
    cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    assert sum(bool(line.strip()) for cell in cells for line in cell.source.splitlines()) <= 32
    NotebookClient(notebook, timeout=600, resources={"metadata": {"path": "."}}).execute()
    shown = [
        each.data for cell in notebook.cells for each in cell.get("outputs", []) if "data" in each
    ]
    assert any("erm/RunningSum" in each.get("text/html", "") for each in shown)
    assert sum("image/png" in each for each in shown) == 2
    assert Path("dyck1.pdf").read_bytes().startswith(b"%PDF")
    assert set(pb.load().to_pandas()["status"]) == {"ok"}
