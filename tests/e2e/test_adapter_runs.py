"""The adapter on planted steps, and from the command line."""

from helpers import QUICK, export, output
from planted_adapter import recover


def test_a_planted_step_that_depends_on_the_weights_is_recovered():
    near = recover(0, scaling=True, rank=2, label_share=0, learning_rate=0.01)[10]
    assert near.weight_error < 0.03


def test_a_rank_below_the_planted_one_cannot_recover_it():
    near = recover(0, scaling=False, rank=1, label_share=0, adaptive=False)[10]
    assert near.weight_error > 0.2


def test_it_runs_with_each_cell_and_form_and_its_record_predicts(tmp_path):
    sweep = "task=dyck1,counting", "model=rnn,gru,lstm", "method.inducer.steps=3"
    output("run", "method=successor_adapter", *sweep, *QUICK, "logger=none", cwd=tmp_path)
    records = export(tmp_path)
    assert [(each["status"], each["steps"]) for each in records] == [("ok", 4)] * 6
    answers = output("predict", records[0]["id"], "-", cwd=tmp_path, stdin="abaabab\n\n")
    assert [len(line.split()) for line in answers.splitlines()] == [7, 0]
