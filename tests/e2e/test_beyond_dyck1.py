"""From networks, or from data alone, to answers far past the training levels."""

import pytest

from helpers import export, output, peano

FEW = ["logger=none", "task.test_examples=100", "horizon=14", "eval.exact_level=100"]


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs")
    output("run", "task=counting,anbn", "method=successor,successor_rpni", *FEW, cwd=folder)
    output("run", "task=dyck2", "depth=3", *FEW, cwd=folder)
    return folder, {(record["task"], record["method"]): record for record in export(folder)}


def predict(runs, task, method, *words, options=()):
    folder, records = runs
    stdin = "".join(f"{word}\n" for word in words)
    result = peano("predict", records[task, method]["id"], "-", *options, cwd=folder, stdin=stdin)
    assert result.returncode == 0, result.stderr
    return result.stdout.splitlines(), result.stderr


def test_every_level_is_solved_and_the_verdict_is_recorded(runs):
    assert len(runs[1]) == 5
    for (task, method), record in runs[1].items():
        assert (record["dgr"], record["failed_stage"]) == (0, None)
        assert all(record["exact"].values())
        assert record["stages"]["automaton"]["dgr"] >= 0.5
        verdict = "unchecked" if task == "dyck2" else "checked"
        assert record["report"]["successor"]["verdict"] == verdict
        assert (record["steps"] == 0) == (method == "successor_rpni")


@pytest.mark.parametrize("method", ["successor", "successor_rpni"])
def test_it_counts_to_ten_thousand(runs, method):
    lines, warnings = predict(runs, "counting", method, "b" + "a" * 10_000, "", "abba")
    assert lines == [" ".join(map(str, range(10_001))), "", "1 1 1 2"]
    assert warnings == ""


def test_a_level_has_no_answer_past_its_count(runs):
    lines, _ = predict(runs, "counting", "successor", "aabaaaab", options=["--level", "5"])
    assert lines == ["1 2 2 3 4 5 ? ?"]


def test_dyck2_is_decided_at_depth_100_with_a_warning_that_the_rule_is_unchecked(runs):
    word = "([" * 50 + "])" * 50
    lines, warnings = predict(runs, "dyck2", "successor", word, word[:-1] + "]", word[:-1], "[(])")
    assert lines == ["1", "0", "0", "0"]
    assert "unchecked" in warnings
