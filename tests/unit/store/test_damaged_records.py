"""A record that was edited is used or refused, and never ends a command with a traceback."""

import json
import shutil
from contextlib import suppress
from functools import cache, reduce
from itertools import cycle, repeat

import pytest

from board_helpers import printed
from helpers import TESTS
from peanobench.api import result
from peanobench.config.catalogue import Installed
from peanobench.errors import BadInput
from peanobench.store.store import Store

GONE = object()
installed = cache(Installed)


@pytest.fixture
def edit(tmp_path, monkeypatch, own_folder):
    """Gives a function that changes one field of a released record, and returns the id."""
    monkeypatch.setattr(result, "Installed", installed)
    shutil.copytree(TESTS / "stores/format-2", tmp_path / "results")
    (tmp_path / "words").write_text("()\n")
    id_ = next(each["id"] for each in Store("results").summaries() if each["task"] == "dyck1")
    text = (file := tmp_path / f"results/records/{id_}.json").read_text()

    def change(key, value):
        *parents, name = key.split(".")
        owner = reduce(dict.get, parents, record := json.loads(text))
        owner.pop(name) if value is GONE else owner.update({name: value})
        file.write_text(json.dumps(record))
        return id_

    change.fields = list(json.loads(text))
    return change


def test_any_field_may_be_missing_or_of_the_wrong_type(edit):
    shown = set()
    missing = "space", "report", "stages", "overlap", "config.seed", "config.depth", "risk.1"
    for key, value in [*zip(edit.fields, cycle([[1], "x"])), *zip(missing, repeat(GONE))]:
        with suppress(BadInput):
            printed("show", edit(key, value))
            shown.add(key)
    assert shown >= {"space", "report", "stages", "overlap", "risk.1"}
    assert not shown & {"seed", "config.depth"}


@pytest.mark.parametrize(
    ("key", "value", "cause"),
    [
        ("space", GONE, "lacks 'space'"),
        ("space.form", "poem", "poem"),
        ("slots", {"odd": 1}, "odd"),
        ("config.model.hidden", [1], "TypeError"),
        ("horizon", 10**12, "damaged"),
    ],
)
def test_predict_names_the_record_that_it_cannot_use(key, value, cause, edit):
    with pytest.raises(BadInput, match=cause) as refused:
        printed("predict", id_ := edit(key, value), "words")
    assert id_ in str(refused.value)


def test_a_record_that_cannot_be_shown_does_not_count_as_done(edit, caplog):
    assert not Store("results").is_done(edit("stages", 3))
    assert "$.stages" in caplog.text
