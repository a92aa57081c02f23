"""Saving and reading records and states."""

import csv
import io
import os
from copy import deepcopy
from dataclasses import replace

import numpy as np
import pytest

from helpers import configured
from peanobench.config.catalogue import Installed
from peanobench.config.schema import id_values
from peanobench.errors import BadInput
from peanobench.io.archive import pack, unpack
from peanobench.reporting.export import write_csv
from peanobench.store.record import crash_record, new_record


def test_a_state_comes_back_whole():
    weights = np.arange(6, dtype=np.float32).reshape(2, 3)
    state = unpack(pack({"layers": [{"w": weights}], "name": "é", "none": None}))
    (layer,) = state.pop("layers")
    assert (layer["w"].dtype, layer["w"].tolist()) == (np.float32, weights.tolist())
    assert state == {"name": "é", "none": None}


def test_nothing_is_pickled_or_unpickled(store, config):
    with pytest.raises(ValueError, match="allow_pickle"):
        pack({"objects": np.array([{}])})
    record = new_record(config, 0)
    np.savez(store.root / "models" / f"{record['id']}.npz", outline=np.array([{}]))
    with pytest.raises(BadInput, match="allow_pickle"):
        store.state(record)


@pytest.mark.parametrize("length", [0, 10, 200])
def test_a_truncated_model_is_named(store, config, length):
    record = new_record(config, 0)
    store.save(record, {"w": np.arange(1000)})
    os.truncate(store.root / "models" / f"{record['id']}.npz", length)
    with pytest.raises(BadInput, match=record["id"]):
        store.state(record)


def test_an_id_follows_parameters_and_not_module_paths(config):
    arguments = deepcopy(config.method.arguments)
    arguments["inducer"]["_target_"] = "moved.Elsewhere"
    method = replace(config.method, arguments=arguments, description="reworded", forms=["grid"])
    assert replace(config, method=method).record_id(0) == config.record_id(0)
    assert config.record_id(1) != config.record_id(0)
    task = replace(config.task, version=2)
    assert replace(config, task=task).record_id(0) != config.record_id(0)


def test_a_stored_config_gives_values_but_never_targets(config):
    stored = id_values(config)
    stored["model"] |= {"_target_": "print", "hidden": 7, "extra": {"_target_": "print"}}
    stored["method"]["extractor"]["max_states"] = {"_target_": "print"}
    restored = Installed().restore(stored)
    assert restored.model == replace(
        config.model, arguments={**config.model.arguments, "hidden": 7}
    )
    assert "print" not in repr(restored)
    stored["method"]["name"] = "../model/rnn"
    with pytest.raises(BadInput, match="not installed"):
        Installed().restore(stored)


@pytest.mark.parametrize("content", [b"", b'{"format": 1, "id": "st', b"[]", b"{}", b"\xff\x00"])
def test_a_stray_file_is_named_skipped_and_kept(store, config, caplog, content):
    store.save(record := new_record(config, 0), None)
    (stray := store.root / "records" / "stray.json").write_bytes(content)
    assert store.records() == [record]
    assert "stray.json" in caplog.text
    assert stray.read_bytes() == content


@pytest.mark.parametrize(
    "change",
    [{"dgr": "low"}, {"depth": "4"}, {"status": "fine"}, {"risk": {"one": 0}}, {"config": {}}],
)
def test_a_record_with_a_field_of_the_wrong_kind_is_named_and_skipped(
    store, config, caplog, change
):
    store.save(record := new_record(config, 0) | change, None)
    assert store.summaries() == []
    assert record["id"] in caplog.text


def test_a_finished_record_yields_only_to_a_finished_rerun(store, config):
    store.save(crash_record(config, 0, "no \udc80 such file", ""), None)
    assert store.records()[0]["error"] == "no ? such file"
    store.save(first := new_record(config, 0, dgr=0.25), {"w": 1}, keep_done=True)
    store.save(new_record(config, 0, dgr=0.5), {"w": 2}, keep_done=True)
    store.save(crash_record(config, 0, "late", ""), None)
    assert (store.records(), store.state(first)) == ([first], {"w": 1})
    store.save(rerun := new_record(config, 0, dgr=0.75), {"w": 3})
    assert (store.records(), store.state(rerun)) == ([rerun], {"w": 3})


def test_an_interrupted_write_leaves_the_old_record(store, config, monkeypatch):
    store.save(record := new_record(config, 0, dgr=0.25), None)

    def interrupt(descriptor):
        raise SystemExit(143)

    monkeypatch.setattr(os, "fsync", interrupt)
    with pytest.raises(SystemExit):
        store.save(new_record(config, 0, dgr=0.5), None)
    assert store.records() == [record]
    assert len(list((store.root / "records").iterdir())) == 1


def test_an_ambiguous_id_is_refused(store, config):
    for seed in range(17):
        store.save(new_record(config, seed), None)
    initials = [record["id"][0] for record in store.records()]
    with pytest.raises(BadInput, match="give more"):
        store.find(max(initials, key=initials.count))


def test_text_stays_text_in_csv(config):
    out = io.StringIO()
    write_csv([new_record(config, 0, task="=cmd()", error='two\nlines, "quoted"')], out)
    (row,) = csv.DictReader(io.StringIO(out.getvalue()))
    assert (row["task"], row["error"]) == ("'=cmd()", 'two\nlines, "quoted"')


def test_without_programs_the_demonstration_has_the_id_that_released_stores_know_it_by(config):
    assert configured("method.programs=false").record_id(0) == "12f12a7361e7f6d7"
    assert config.record_id(0) != "12f12a7361e7f6d7"
