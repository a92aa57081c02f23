"""`peano new --from`: a copy of a built-in is a plugin, and does just what the built-in does."""

import pytest

import peanobench
from helpers import assert_refused, peano
from peanobench.cli.scaffold import write_package
from peanobench.config.build import build_task
from peanobench.config.catalogue import Catalogue
from peanobench.config.plugins import plugin_folders
from peanobench.utils import digest, stream

BUILT_INS = Catalogue().components()
SMALL = "depth=2 horizon=3 task.test_examples=10 eval.exact_level=3 logger=none tuned=none"
WORDS, MAZES = (
    "task.examples=100 train.max_steps=110",
    "task=mazes task.examples=8 train.max_steps=3",
)
# The successors need networks that fit, and need not be trained well themselves.
OWN_KEYS = {
    "successor": "task.examples=500 train.max_steps=1000 method.max_work=20",
    "successor_edit_rule": "task.examples=500 train.max_steps=1000",
    "successor_program": "method.max_work=20",
    "program": "method.max_work=20",
    "successor_lm": "task.examples=500 train.max_steps=1000 method.inducer.steps=2",
    "successor_rpni": "task.examples=500",
    "successor_adapter": "method.inducer.steps=2",
    "transformer": "train.max_steps=5",
    "looped_transformer": "train.max_steps=5",
    "delta_net": "train.max_steps=5",
    "self_training": "method.steps=5 method.confidence=0",
    # Only the built-in's own blocks and memories are known to the kernel.
    "conv": "train.kernel=false",
    "stack_rnn": "train.kernel=false train.restarts=2 train.max_steps=5",
    "tape_rnn": "train.kernel=false train.restarts=2 train.max_steps=5",
}
# All that does not name the method or the model.
COMPARED = (
    *("risk", "stages", "counts", "exact", "report", "curves", "steps", "failed_stage", "reason"),
    *("training_path", "given", "ranked", "paradigm"),
)


@pytest.fixture
def copy_of(tmp_path, monkeypatch):
    """Writes a copy, and gives its name and the folder that an install would make known."""
    monkeypatch.chdir(tmp_path)

    def write(kind, built_in, prefix="my"):
        write_package(kind, name := f"{prefix}_{built_in}", built_in)
        monkeypatch.syspath_prepend(source := tmp_path / name / "src")
        return name, source / f"peano_{name}"

    return write


@pytest.mark.parametrize(
    ("group", "built_in"),
    [(group, name) for group in ("method", "model") for name in BUILT_INS[group]],
)
def test_a_copy_has_the_weights_and_scores_of_the_built_in(group, built_in, copy_of):
    name, folder = copy_of(group, built_in)
    sizes = MAZES if BUILT_INS[group][built_in].forms == ("grid",) else WORDS
    overrides = f"{SMALL} {sizes} method=erm {OWN_KEYS.get(built_in, '')} {group}={name},{built_in}"
    copied, original = peanobench.run(*overrides.split(), config_dir=folder).values()
    assert list(copied.record["config"]["sources"]) == [group]
    for field in COMPARED:
        assert copied.record[field] == original.record[field], field
    assert digest(copied._fitted.state) == digest(original._fitted.state)
    made = copied._fitted.method if group == "method" else copied.hypothesis().module
    parts = made, *(getattr(made, each, None) for each in ("inducer", "body", "model"))
    assert any(type(part).__module__.startswith(f"peano_{name}.") for part in parts)


@pytest.mark.parametrize(
    ("file", "old", "new", "path"),
    [
        ("transformer", "a last normalisation.", "one more normalisation.", "kernel"),
        ("transformer", "nn.ReLU()", "nn.GELU()", "single"),
        ("transformer", "x + self.perceptron(x)", "x - self.perceptron(x)", "single"),
        ("positions", "10_000", "1_000", "single"),
        ("message_passing", "seen[:, 0] - 0.5", "seen[:, 0] - 0.4", "single"),
    ],
)
def test_a_copy_leaves_the_kernel_once_its_code_is_edited(file, old, new, path, copy_of):
    is_grid = file == "message_passing"
    name, folder = copy_of("model", file if is_grid else "transformer", f"my{digest(new)}")
    text = (source := folder / f"{file}.py").read_text("utf-8")
    assert old in text
    source.write_text(text.replace(old, new), "utf-8")
    sizes = MAZES if is_grid else "task.examples=10 train.max_steps=1"
    (result,) = peanobench.run(
        *f"{SMALL} {sizes} method=erm model={name}".split(), config_dir=folder
    ).values()
    assert result.record["training_path"] == path


@pytest.mark.parametrize("built_in", sorted(BUILT_INS["task"].keys() - {"files"}))
def test_a_copy_of_a_task_draws_the_same_examples_with_none_of_the_built_ins_code(
    built_in, copy_of
):
    name, folder = copy_of("task", built_in)
    with plugin_folders([folder]):
        catalogue = Catalogue()
        configs = [catalogue.defaults(task=each, tuned="none") for each in (name, built_in)]
    copied, original = (build_task(each.task).sample(3, 20, stream()) for each in configs)
    assert digest([copied.inputs, copied.targets]) == digest([original.inputs, original.targets])
    assert configs[0].model == configs[1].model
    assert not any("peanobench.tasks" in file.read_text() for file in folder.glob("*.py"))


def test_an_edit_to_a_copys_loss_is_what_trains(copy_of):
    name, folder = copy_of("method", "vrex", "edited")
    code = (file := folder / "vrex.py").read_text()
    file.write_text(code.replace("self.penalty * means.var", "0 * means.var"))
    overrides = f"{SMALL} {WORDS} train.early_stop=false method={name},erm,vrex".split()
    results = peanobench.run(*overrides, config_dir=folder).values()
    edited, erm, vrex = (digest(each._fitted.state) for each in results)
    assert edited == erm != vrex


@pytest.mark.parametrize(
    ("kind", "built_in", "cause"),
    [
        ("method", "replya", "'replay'"),
        ("successor", "erm", "successor_lm"),
        ("task", "../x", "../x"),
    ],
)
def test_a_name_that_is_no_built_in_of_the_kind_is_refused(kind, built_in, cause, tmp_path):
    assert_refused(peano("new", kind, "mine", "--from", built_in, cwd=tmp_path), cause)
    assert list(tmp_path.iterdir()) == []
