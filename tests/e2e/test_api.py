"""Running, loading and predicting from Python."""

import logging
import os
import subprocess
import sys
from pathlib import Path

import hydra
import pytest

import peanobench
from helpers import QUICK, TESTS, environment, export, output
from peanobench import BadInput, RunFailed
from peanobench.cli.scaffold import write_package

SMALL = "depth=2", "horizon=4", "task.examples=500", "task.test_examples=20", "logger=none"


def test_a_run_gives_the_command_lines_records_and_predicts_as_it_does(tmp_path, capsys):
    results = peanobench.run(*SMALL, method="erm", seed=range(2), store=tmp_path / "results")
    assert capsys.readouterr().out == ""
    assert [each.record for each in results.values()] == export(tmp_path)
    assert "to run []" in output(
        "run", *SMALL, "method=erm", "seed=0,1", "dry_run=true", cwd=tmp_path
    )
    first, loaded = next(iter(results)), peanobench.load(tmp_path / "results")
    assert list(loaded) == list(results)
    assert loaded[first].predict(["(())", "(()", "( ) ( )"]) == ["1", "0", "1"]
    assert output("predict", first, "-", cwd=tmp_path, stdin="(())\n(()\n") == "1\n0\n"


def test_it_leaves_the_process_as_it_was_even_inside_another_hydra_application(tmp_path):
    def process():
        return list(sys.argv), dict(os.environ), Path.cwd(), list(logging.getLogger().handlers)

    (tmp_path / "theirs.yaml").write_text("answer: 42")
    before = process()
    with hydra.initialize_config_dir(str(tmp_path), version_base="1.3"):
        keys = {"task": "at_ground", "method": "chance", "store": tmp_path / "a b"}
        (result,) = peanobench.run(*QUICK, config_dir=TESTS / "conf", **keys).values()
        assert hydra.compose("theirs").answer == 42
    assert (result.record["status"], process()) == ("ok", before)
    with pytest.raises(BadInput, match="unknown task 'at_ground'"):
        peanobench.run(task="at_ground")


def test_bad_input_and_crashes_are_exceptions(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(BadInput, match=r"nearest is 'train\.max_steps'"):
        peanobench.run("train.max_step=3")
    with pytest.raises(BadInput, match="no store"):
        peanobench.load()
    Path("broken").touch()
    with pytest.raises(RunFailed, match="1 of 2 jobs crashed"):
        peanobench.run(
            *QUICK, "task=fragile,dyck1", "logger=none", "method=chance", config_dir=TESTS / "conf"
        )
    fine, crashed = peanobench.load().values()
    with pytest.raises(BadInput, match="the sampler broke"):
        crashed.predict(["ud"])
    with pytest.raises(BadInput, match="inputs, line 2: unknown symbol 'x'"):
        fine.predict(["()", "x"])
    with pytest.raises(BadInput, match="not one string"):
        fine.predict("()")
    with pytest.raises(BadInput, match="level 0 is out of range"):
        fine.predict(["()"], level=0)


def test_a_later_runs_workers_have_the_callers_new_folder_and_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pooled = *QUICK, "logger=none", "method=chance", "depth=2,3", "hydra.launcher.cores=2"
    assert len(peanobench.run(*pooled)) == 2
    (tmp_path / "elsewhere").mkdir()
    monkeypatch.chdir("elsewhere")
    write_package("task", "late", "anbn")
    monkeypatch.syspath_prepend("late/src")
    results = peanobench.run(*pooled, task="late", config_dir="late/src/peano_late")
    assert [each.record["status"] for each in results.values()] == ["ok", "ok"]
    assert len(peanobench.load(tmp_path / "results")) == 2


def test_importing_and_loading_need_no_torch():
    code = (
        "import sys, peanobench; from peanobench import Learner, Method, Successor, Tutor\n"
        f"assert len([*peanobench.load({str(TESTS / 'stores/format-2')!r}).values()]) == 6\n"
        "assert len(peanobench.published()) > 700\n"
        "assert not {'torch', 'pandas'} & sys.modules.keys()"
    )
    subprocess.run([sys.executable, "-c", code], env=environment(), check=True)


def test_an_automaton_or_a_program_predicts_without_torch(tmp_path):
    keys = "logger=none", "horizon=6", "task.examples=2000", "task.test_examples=20"
    cells = [
        ("task=dyck1 method=successor", "((((((()))))))", "1"),
        ("task=dyck1 method=successor_rpni", "((((((()))))))", "1"),
        ("task=parity method=program", "1011", "1"),
        ("task=reverse method=successor", "abbab", "babba"),
    ]
    code = "import sys\nfrom peanobench.cli.main import main\n"
    for number, (cell, word, _) in enumerate(cells):
        (id_,) = peanobench.run(*keys, *cell.split(), store=tmp_path / "store").keys()
        (tmp_path / f"{number}.txt").write_text(word)
        arguments = ["predict", id_, f"{number}.txt", "--store", "store"]
        code += f"sys.argv[1:] = {arguments}\nmain()\n"
    code += "print('torch' in sys.modules)"
    printed = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True)
    assert printed.replace(" ", "").split() == [*(answer for *_, answer in cells), "False"]


def test_a_new_process_keeps_its_environment_through_every_call(tmp_path):
    code = (
        "import os, sys, peanobench as pb\n"
        "assert not {'torch', 'pandas', 'hydra'} & sys.modules.keys()\n"
        "before = dict(os.environ)\n"
        "pb.dataset('dyck1', levels=1)\n"
        f"(result,) = pb.run(*{QUICK}, method='erm').values()\n"
        "result.predict(['()']), result.network()\n"
        "assert dict(os.environ) == before"
    )
    env = {name: each for name, each in environment().items() if "WANDB_DATA" not in name}
    subprocess.run([sys.executable, "-c", code], env=env, cwd=tmp_path, check=True)


def test_a_plugin_that_is_edited_or_added_in_a_live_process_is_seen(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sys.path", list(sys.path))
    with pytest.raises(BadInput, match="unknown method"):
        peanobench.run(method="constant", config_dir=".")
    Path("constant.yaml").write_text("kind: method\n_target_: live_constant.Constant")

    def answers(label):
        Path("live_constant.py").write_text(
            "import numpy as np, peanobench\n"
            "class Constant(peanobench.Method):\n"
            f"    def fit(self, data, learner): return {{'label': {label}}}\n"
            "    def hypothesis(self, state, level, learner):\n"
            "        return lambda words: np.full(len(words), state['label'])\n"
        )
        results = peanobench.run(*QUICK, "logger=none", method="constant", config_dir=".")
        return [each.predict(["()"]) for each in results.values()]

    assert [answers(0), answers(1), answers(0)] == [[["0"]], [["1"]], [["0"]]]
    assert len(peanobench.load()) == 2
