"""Token accuracy stands beside the risk wherever records have it."""

import re

import pytest

from board_helpers import board, column, printed, put
from peanobench.reporting.summary import summarise
from peanobench.store.store import Store

TABLE = "duplicate, depth 4"


@pytest.fixture
def store(tmp_path):
    for seed, share in enumerate([0.5, 0.6, 1.0]):
        put(tmp_path, "task=duplicate method=erm", {seed: 0.9}, token_accuracy=share)
    # One of this row's seeds is from a release that did not measure it.
    put(tmp_path, "task=duplicate method=vrex", {0: 1.0}, token_accuracy=0.5)
    put(tmp_path, "task=duplicate method=vrex", {1: 1.0})
    return tmp_path / "results"


def test_a_row_has_the_mean_and_the_best_seed_in_every_format(store):
    table = board(store.parent)[TABLE]
    assert float(table["erm/lstm"]["token_accuracy"]) == pytest.approx(0.7)
    assert column(table, "best_token_accuracy") == {"erm/lstm": "1.0", "vrex/lstm": ""}
    for style in "text", "markdown", "latex", "html":
        shown = printed("leaderboard", "--store", store, *["--format", style] * (style != "text"))
        assert re.search(r"accuracy\D+best", shown), style
        assert re.search(r"0\.700\D+1\.000", shown), style


def test_a_summary_has_them_too(store):
    stored = Store(store)
    records = [stored.get(each["id"]) for each in stored.summaries() if each["method"] == "erm"]
    assert "at levels 5-50: 0.700, and 1.000 on the best seed" in summarise("", records)
