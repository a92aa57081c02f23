"""The device that a run asks for, and the training path that its record names."""

from functools import partial

import pytest

from helpers import QUICK, assert_refused, export, output, peano
from peanobench.training.network import device_for


@pytest.mark.skipif(device_for("auto") != "cpu", reason="there is a GPU")
def test_a_gpu_that_is_not_there_is_refused_before_anything_is_written(tmp_path):
    assert_refused(peano("run", "train.accelerator=gpu", cwd=tmp_path), "no such GPU")
    assert_refused(peano("run", "train.accelerator=tpu", cwd=tmp_path), "train.accelerator", "mps")
    assert not list(tmp_path.glob("results/*/*.json"))


def test_a_record_names_its_path_and_the_leaderboard_keeps_the_paths_apart(tmp_path):
    run = partial(output, "run", *QUICK, "logger=none", cwd=tmp_path)
    assert run("method=erm", "train.kernel=false,true").count("method=erm model=rnn") == 2
    run("method=erm,chance", "model=transformer")
    run("method=erm", "model=looped_transformer", "model.loops=2")
    records = export(tmp_path)
    assert {
        (each["method"], each["model"], each["training_path"], each["training_device"])
        for each in records
    } == {
        ("erm", "rnn", "kernel", "cpu"),
        ("erm", "rnn", "stacked", "cpu"),
        ("erm", "transformer", "kernel", "cpu"),
        ("erm", "looped_transformer", "single", "cpu"),
        ("chance", "transformer", None, None),
    }
    (stacked,) = (each for each in records if each["training_path"] == "stacked")
    assert "train.kernel=false" in output("show", stacked["id"], cwd=tmp_path)
    assert "train.kernel=false" in output("leaderboard", cwd=tmp_path)
