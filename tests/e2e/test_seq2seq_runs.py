"""Sequence to sequence, from a run to a prediction."""

import pytest

from helpers import export, output


@pytest.mark.parametrize(
    ("task", "words", "answers"),
    [("reverse", "abc\nd\nb a\n", "cba\nd\nab\n"), ("addition", "101+011\n0+0\n", "1000\n0\n")],
)
def test_erm_fits_the_training_levels_and_predicts(task, words, answers, tmp_path):
    small = "depth=3", "horizon=4", "task.examples=1000", "logger=none"
    output("run", f"task={task}", "method=erm", *small, cwd=tmp_path)
    (record,) = export(tmp_path)
    assert [record["risk"][level] for level in "123"] == [0, 0, 0]
    assert (record["failed_stage"], record["space"]["form"]) == (None, "seq2seq")
    assert output("predict", record["id"], "-", cwd=tmp_path, stdin=words) == answers
