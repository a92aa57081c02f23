"""A lifelong method, from a run to a prediction."""

from helpers import export, output


def test_a_lifelong_record_from_run_to_prediction(tmp_path):
    choices = "method=replay", "depth=2", "horizon=4", "task.examples=1000", "logger=none"
    printed = output("run", *choices, cwd=tmp_path)
    (record,) = export(tmp_path)
    assert record["risk_matrix"] == [[0, 0.5], [0, 0]]
    assert (record["forgetting"], record["diverged"], record["tuned"]) == (0, False, False)
    assert record["report"]["stages"]["2"]["stored_examples"] == 200
    assert "stored examples" in printed
    assert output("predict", record["id"], "-", cwd=tmp_path, stdin="(())\n(()\n") == "1\n0\n"
