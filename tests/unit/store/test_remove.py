"""`peano remove` takes out what it is told to, and loses nothing."""

import shutil

import pytest

from board_helpers import printed, put
from peanobench.errors import BadInput
from peanobench.store.record import FORMAT, Cell
from peanobench.store.store import Store

pytestmark = pytest.mark.usefixtures("own_folder")


@pytest.fixture
def store(tmp_path):
    """The code was `a` and then `b`. With `c`, every seed crashed."""
    for day, (code, scores) in enumerate({"a": [0.1, 0.2], "b": [0.3, None], "c": [None]}.items()):
        put(tmp_path, "method=erm", scores, sources={"method": code}, finished_at=f"2025-03-1{day}")
    put(tmp_path, "method=erm depth=3", [0.4], sources={"method": "a"}, finished_at="2025-03-01")
    (store := Store("results")).prepare()
    for record in store.records():
        store.save(record, {"dgr": record["dgr"]} if record["status"] == "ok" else None)
    cells = [{key: each[key] for key in Cell.__annotations__} for each in store.records()]
    store.save_manifest({"format": FORMAT, "cells": cells})
    return store


def left(store):
    return " ".join(
        sorted(
            f"{r['config']['sources']['method']}{r['depth']}{r['seed']}" for r in store.records()
        )
    )


@pytest.mark.parametrize(
    ("arguments", "kept"),
    [
        ("--crashed", "a30 a40 a41 b40"),
        ("--outdated", "a30 b40 b41 c40"),
        ("--where sources.method=a --where seed=0", "a41 b40 b41 c40"),
        ("--crashed --where seed=1", "a30 a40 a41 b40 c40"),
        ("--crashed --outdated", "a30 a40 a41 b40 b41 c40"),
        ("--crashed --dry-run", "a30 a40 a41 b40 b41 c40"),
    ],
)
def test_what_is_left(arguments, kept, store):
    printed("remove", *arguments.split())
    assert left(store) == kept
    assert printed("status").endswith(" 0 missing\n")


def test_a_record_is_moved_with_its_model_and_can_be_put_back(store):
    before = store.records()
    gone = next(each for each in before if each["dgr"] == 0.3)
    assert gone["id"] in printed("remove", gone["id"][:8])
    assert store.records() == [each for each in before if each != gone]
    assert not list(store.root.glob(f"models/{gone['id']}*"))
    (folder,) = (store.root / "removed").iterdir()
    shutil.copytree(folder, store.root, dirs_exist_ok=True)
    assert (store.records(), store.state(gone)) == (before, {"dgr": 0.3})


@pytest.mark.parametrize("arguments", [[], [""], ["--where", "metod!=erm"], ["KNOWN", "typo"]])
def test_a_slip_removes_nothing(arguments, store):
    before = store.records()
    with pytest.raises(BadInput):
        printed("remove", *(each.replace("KNOWN", before[0]["id"]) for each in arguments))
    assert store.records() == before
