"""What ran is what the record says, and a slip in a plugin is an error and not a score."""

import sys
from functools import cache
from itertools import count

import numpy as np
import pytest
import torch
from torch import nn

import peanobench as pb
from helpers import QUICK, heights, texts, trainer_for
from peanobench.config.build import locate
from peanobench.config.catalogue import Catalogue
from peanobench.config.plugins import look_again, plugin_folders
from peanobench.config.validation import checked_config
from peanobench.reporting.summary import summarise
from peanobench.sweep import sandbox, trial

TINY = *QUICK, "logger=none"
TASK = """
import functools, importlib, pathlib, runpy, sys
import numpy as np
import peanobench as pb

HERE = pathlib.Path(__file__).parent
{top}

class Mine(pb.Task):
    space = pb.Space("word", "ab", "01")

    def __init__(self):
        {init}

    def sample(self, level, n, rng):
        {sample}
        words = rng.integers(2, size=(n, 9 + level))
        return pb.Batch(words, words[:, 0])
"""
NUMBERS = count()


@pytest.fixture(autouse=True)
def _own_folder_and_path(own_folder, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))


def put_task(folder, name=None, top="", init="pass", sample="pass"):
    """Each gets a module of its own, unless it is given a name."""
    name = name or f"tried_{next(NUMBERS)}"
    (folder / "lib").mkdir(parents=True, exist_ok=True)
    code = TASK.format(top=top, init=init, sample=sample).replace("HELPER", f"{name}_helper")
    (folder / f"{name}.py").write_text(code)
    (folder / f"{folder.name[-1]}_task.yaml").write_text(f"kind: task\n_target_: {name}.Mine")
    return f"task={folder.name[-1]}_task", name


@cache
def composed(folder, *overrides):
    return checked_config(Catalogue().composer([*overrides, *TINY]))


def tried(folder, *overrides):
    look_again()
    trial.forget_trials()
    with plugin_folders([folder]):
        config = composed(folder, *overrides)
        locate(config.task.target)
        (found,) = trial.trials_of(config).values()
    return found


def run(*overrides, **keys):
    return [each.record for each in pb.run(*TINY, *overrides, **keys).values()]


ON_PATH = "sys.path.insert(0, str(HERE / 'lib')); "
LOADS = {
    "an import from a folder that it adds": {"top": ON_PATH + "import HELPER"},
    "a computed import": {"init": ON_PATH + "importlib.import_module('HELPER')"},
    "a script that it runs": {"init": "runpy.run_path(str(HERE / 'lib/HELPER.py'))"},
    "data at import": {"top": "TABLE = np.loadtxt(HERE / 'lib/5.txt')"},
    "data that it keeps": {
        "top": "table = functools.cache(lambda: open(HERE / 'lib/5.txt').read()); table()",
        "init": "table()",
    },
    "data of one level": {"sample": "level == 5 and (HERE / f'lib/{level}.txt').read_text()"},
}


@pytest.mark.parametrize("how", LOADS)
def test_an_id_follows_what_a_plugin_loads_and_nothing_else(how, tmp_path):
    task, name = put_task(tmp_path, **LOADS[how])
    helper, data = tmp_path / f"lib/{name}_helper.py", tmp_path / "lib/5.txt"
    used, unused = (data, helper) if "data" in how else (helper, data)
    for file in used, unused:
        file.write_text("1")
    first = tried(tmp_path, task)
    assert {path.name for path in first.files} == {f"{name}.py", used.name}
    unused.write_text("[2]")
    with (tmp_path / f"{name}.py").open("a") as code:
        code.write("# A comment\n")
    assert tried(tmp_path, task).source == first.source
    used.write_text("2" if used is data else "K = 2")
    assert tried(tmp_path, task).source != first.source


def test_a_new_interpreter_finds_what_a_fork_does(tmp_path, monkeypatch):
    task, _ = put_task(tmp_path, **LOADS["data of one level"])
    (tmp_path / "lib/5.txt").write_text("1")
    forked = tried(tmp_path, task)
    monkeypatch.setattr(sandbox, "_may_fork", lambda: False)
    assert tried(tmp_path, task) == forked
    assert len(forked.files) == 2


@pytest.mark.parametrize(
    "act",
    [
        "(HERE / 'kept').write_text((HERE / 'kept').read_text() + '!')",
        "np.save(HERE / 'kept', 0)",
        "(HERE / 'kept').unlink()",
        "import os; os._exit(1)",
        "import time; time.sleep(600)",
    ],
)
def test_a_trial_changes_no_file_and_ends(act, tmp_path, monkeypatch):
    monkeypatch.setattr(trial, "SECONDS", 0.2 if "sleep" in act else 60)
    task, name = put_task(tmp_path, sample=act)
    (tmp_path / "kept").write_text("mine")
    assert {path.name for path in tried(tmp_path, task).files} == {f"{name}.py"}
    assert [path.read_text() for path in tmp_path.glob("kept*")] == ["mine"]


def test_a_file_that_only_the_real_run_loads_is_named(tmp_path, caplog):
    task, _ = put_task(tmp_path, sample="n == 50 and (HERE / 'late.txt').read_text()")
    (tmp_path / "late.txt").touch()
    run(task, "method=chance", config_dir=tmp_path)
    assert "late.txt was loaded, but not in the plugins' trials" in caplog.text


def test_a_loaded_model_says_if_a_file_that_it_read_has_changed(tmp_path, caplog):
    (table := tmp_path / "answer.txt").write_text("1")

    class Reading(pb.Method):
        def fit(self, data, learner):
            return {}

        def hypothesis(self, state, level, learner):
            return lambda words: np.full(len(words), int(table.read_text()))

    (id_,) = pb.run(*TINY, method=Reading)
    assert (pb.load("results")[id_].predict(["()"]), caplog.text) == (["1"], "")
    table.write_text("0")
    assert pb.load("results")[id_].predict(["()"]) == ["0"]
    assert "answer.txt has changed since this run" in caplog.text
    assert list(pb.run(*TINY, method=Reading)) != [id_]


def test_data_that_is_edited_during_a_sweep_fails_its_jobs(tmp_path):
    for level in 1, 2:
        (tmp_path / f"level-{level}.csv").write_text("input,label\nab,1\nba,0\n")

    class Editing(pb.Method):
        def fit(self, data, learner):
            (tmp_path / "level-2.csv").write_text("input,label\nab,0\nba,1\nbb,1\n")
            return {}

        def hypothesis(self, state, level, learner):
            return lambda inputs: inputs[:, 0]

    files = {"task": "files", "depth": 1, "logger": "none", "store": tmp_path / "lib/store"}
    with pytest.raises(pb.RunFailed, match="1 of 2 jobs"):
        pb.run(f"task.path={tmp_path}", method=[Editing, "chance"], **files)
    records = {each.record["method"]: each.record for each in pb.load(files["store"]).values()}
    assert "changed after the sweep was planned" in records["chance"]["error"]


def test_a_module_of_another_folder_is_never_run_in_a_plugins_place(tmp_path, monkeypatch):
    first, second = tmp_path / "a", tmp_path / "b"
    put_task(first, "twin", init="raise pb.BadInput('this is a')")
    put_task(second, "twin", init="raise pb.BadInput('this is b')")
    for folder in first, second, first:
        with pytest.raises(pb.BadInput, match=f"this is {folder.name}"):
            pb.dataset(f"{folder.name}_task", levels=[1], config_dir=folder)
    monkeypatch.setenv("PEANO_CONFIG_DIR", str(second))
    with pytest.raises(pb.BadInput, match=r"would run .*a/twin\.py in place of its own .*b/twin"):
        pb.dataset("b_task", levels=[1], config_dir=first)


@pytest.mark.parametrize(
    ("parameters", "keys", "overrides", "refused"),
    [
        ("name='a'", "name: b", [], "task.name"),
        ("**keys", "name: b", [], "task.name"),
        ("version=1", "version: 2", [], "task.version"),
        ("model='a'", "model: gru", [], "task.model"),
        ("horizon=20", "", ["task.horizon=9"], "task.horizon"),
        ("horizon=20", "horizon: 20", [], None),
        ("form='of its own'", "", [], None),
    ],
)
def test_a_key_of_ours_is_refused_if_the_class_expects_it(
    parameters, keys, overrides, refused, tmp_path
):
    task, name = put_task(tmp_path)
    code = tmp_path / f"{name}.py"
    code.write_text(code.read_text().replace("__init__(self)", f"__init__(self, {parameters})"))
    with next(tmp_path.glob("*.yaml")).open("a") as config:
        config.write(f"\n{keys}\n")
    if refused is None:
        assert tried(tmp_path, task, *overrides).fault is None
        return
    with pytest.raises(pb.BadInput, match=f"{refused} is a key of peanobench's own"):
        tried(tmp_path, task, *overrides)


def test_a_file_without_a_kind_and_a_key_of_only_one_task_are_named(tmp_path):
    (tmp_path / "plain.yaml").write_text("_target_: plain.Plain")
    with pytest.raises(pb.BadInput, match=r"plain\.yaml needs the line 'kind: method'"):
        run("method=plain", config_dir=tmp_path)
    with pytest.raises(pb.BadInput, match=r"with task=anbn: unknown key 'task\.modulus'"):
        run("task=counting,anbn", "task.modulus=3")


class Scribbling(pb.Method):
    """Right on dyck1, and it writes in all that it is given."""

    def __init__(self, gives="labels"):
        self.gives = gives

    def fit(self, data, learner):
        for batch in data.values():
            batch.inputs[:] = 0
        return {"ground": np.zeros(1, dtype=int)}

    def hypothesis(self, state, level, learner):
        ground = int(state["ground"][0])
        state["ground"] += 1

        def answer(inputs):
            walks = list(map(heights, texts(inputs)))
            inputs[:] = 1
            valid = np.array([min(walk) == walk[-1] == ground for walk in walks])
            return {"labels": valid.tolist(), "nan": valid * np.nan}[self.gives]

        return answer


def test_what_a_method_writes_in_reaches_no_other_seed_level_or_record():
    results = pb.run(*TINY, method=Scribbling, seed=[0, 1])
    (usual, _) = run("method=chance", seed=[0, 1])
    assert [set(each.record["risk"].values()) for each in results.values()] == [{0}, {0}]
    first, _ = results.values()
    assert first.record["overlap"] == usual["overlap"]
    assert first.predict(["(())", "(("]) == ["1", "0"]


def test_invalid_answers_are_refused_before_the_method_trains(caplog):
    caplog.set_level("INFO")
    with pytest.raises(pb.RunFailed):
        run("method.gives=nan", method=Scribbling)
    assert "gave the answer nan; a hypothesis must return whole numbers" in caplog.text
    assert "scoring" not in caplog.text
    assert "Traceback" not in caplog.text


class Layer(nn.Module):
    def __init__(self, inputs, hidden, slip="none"):
        super().__init__()
        both = slip == "padding"
        self.slip, self.norm = slip, nn.BatchNorm1d(hidden, track_running_stats=slip != "norm")
        self.gru = nn.GRU(inputs, hidden >> both, batch_first=slip != "axes", bidirectional=both)

    def forward(self, vectors):
        features = self.norm(self.gru(vectors)[0].mT).mT
        room = {"nan": 2, "far": 23}.get(self.slip, 1000) - torch.arange(vectors.shape[1])
        return features * room[:, None].sqrt().sign().where(room[:, None] >= 0, torch.nan)


@pytest.mark.parametrize(
    ("slip", "told"),
    [("axes", "its neighbours"), ("norm", "its neighbours"), ("nan", "NaN or infinity")],
)
def test_a_slip_in_a_model_is_an_error(slip, told, caplog):
    with pytest.raises(pb.RunFailed):
        run("method=erm", f"model.slip={slip}", model=Layer)
    assert told in caplog.text


def test_dependence_on_padding_is_only_a_warning(caplog):
    (record,) = run("method=erm", "model.slip=padding", model=Layer)
    assert record["status"] == "ok"
    assert "the answers of model Layer depend on how much padding" in caplog.text


def test_outputs_that_are_not_finite_are_no_answer_and_mark_the_record(caplog):
    (result,) = pb.run(
        *TINY, "task.test_examples=99", "method=erm", "model.slip=far", model=Layer
    ).values()
    assert result.record["diverged"]
    # Level 6 is the first with words of 24 symbols, and the length control has them at level 4.
    assert result.record["not_finite"] == [4, 6]
    assert [each == "?" for each in result.predict(["()" * 11, "()" * 12])] == [False, True]
    assert "padding" not in caplog.text


class Majority(pb.Method):
    """Its slip shows only with more data than a trial gives."""

    def fit(self, data, learner):
        return {"many": len(data[1]) > 100}

    def hypothesis(self, state, level, learner):
        return lambda words: (words.sum(1) > words.sum(1).mean()) & state["many"]


def test_a_trained_hypothesis_is_checked_too_unless_it_is_declared_random(caplog):
    with pytest.raises(pb.RunFailed):
        run("task.examples=200", method=Majority)
    assert "its neighbours in the batch" in caplog.text
    declared = type("Declared", (Majority,), {"random_answers": True})
    assert run("task.examples=200", method=declared)[0]["status"] == "ok"


class Halving(pb.Successor):
    def fit(self, space, models, data, seed):
        return {}

    def step(self, state, model):
        return model

    def advance(self, state, model, times):
        return lambda inputs: model(inputs) / 2


def test_a_successor_is_checked_though_no_network_has_learned_yet(caplog):
    with pytest.raises(pb.RunFailed):
        run(method=Halving)
    assert "gave the answer 0.5" in caplog.text


def test_an_unseen_level_that_repeats_training_data_is_told(caplog):
    class Growing(pb.Task):
        """Level m has the numbers below 4m, so level 5 shares four fifths with level 4."""

        space = pb.Space("word", range(40), "01")

        def sample(self, level, n, rng):
            numbers = np.arange(n) % (4 * level)
            return pb.Batch(numbers[:, None], numbers % 2)

    (record,) = run("task.test_examples=120", task=Growing, method="chance")
    assert record["unseen_overlap"] == pytest.approx({"5": 4 / 5, "6": 4 / 6})
    assert "80% of unseen level 5 is training data" in caplog.text
    assert "67% seen" in summarise("", [record])


def test_networks_share_nothing_through_the_models_keys():
    class Taking(nn.Module):
        def __init__(self, inputs, hidden, biases, gate):
            super().__init__()
            self.linear, self.gate = nn.Linear(inputs, hidden, biases.pop()), gate

    keys = {"biases": [False, True], "gate": nn.PReLU()}
    trainer = trainer_for(pb.Space("word", "ab", "01"), Taking, keys=keys)
    first, second = trainer.build().body, trainer.build().body
    assert second.linear.bias is not None
    assert first.gate.weight is not second.gate.weight
