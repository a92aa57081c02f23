"""The typed config, what enters an id, and the keys that a YAML file declares."""

from dataclasses import FrozenInstanceError, make_dataclass, replace

import pytest

from helpers import configured
from peanobench import BadInput
from peanobench.config.catalogue import Catalogue, Installed
from peanobench.config.plugins import plugin_folders
from peanobench.config.schema import TrainConfig, id_values, key
from peanobench.config.validation import checked_config

MINE = """
kind: method
_target_: peanobench.methods.vrex.Vrex
penalty: 1
_schema_:
  penalty: {type: float, range: [0, 10]}
  warm_up: {type: int, default: 7}
"""


def test_a_config_is_frozen():
    config = configured()
    for part, name in (config, "depth"), (config.train, "max_steps"), (config.task, "examples"):
        with pytest.raises(FrozenInstanceError):
            setattr(part, name, 1)


def test_a_new_key_leaves_ids_and_tuned_cells_alone_until_it_is_changed():
    config, members = configured(), [("schedule", str, key("constant"))]
    extended = make_dataclass("Extended", members, bases=(TrainConfig,), frozen=True, kw_only=True)
    same = replace(config, train=extended(**vars(config.train)))
    assert (same.record_id(0), same.is_tuned) == (config.record_id(0), True)
    changed = replace(same, train=replace(same.train, schedule="cosine"))
    assert changed.identity(0)["train"]["schedule"] == "cosine"
    assert (changed.record_id(0) != config.record_id(0), changed.is_tuned) == (True, False)


def test_a_new_key_of_a_component_does_so_too():
    config = configured()

    def with_layers(layers):
        arguments, rule = {**config.model.arguments, "layers": layers}, {"layers": {"default": 1}}
        model = replace(config.model, arguments=arguments, schema={**config.model.schema, **rule})
        return replace(config, model=model)

    assert (with_layers(1).record_id(0), with_layers(1).is_tuned) == (config.record_id(0), True)
    assert with_layers(2).identity(0)["model"]["layers"] == 2


@pytest.fixture
def mine(tmp_path):
    def composed(*overrides, text=MINE):
        (tmp_path / "mine.yaml").write_text(text)
        with plugin_folders([tmp_path]):
            return checked_config(Catalogue().composer(["method=mine", *overrides]))

    return composed


def test_a_plugins_schema_converts_its_keys_and_supplies_defaults(mine):
    assert repr(mine().method.arguments) == "{'penalty': 1.0, 'warm_up': 7}"
    assert "warm_up" not in id_values(mine().method)
    assert id_values(mine("method.warm_up=8").method)["warm_up"] == 8


def test_a_record_without_a_key_is_restored_with_that_keys_default(mine, tmp_path):
    stored = id_values(mine("method.warm_up=7", text=MINE + "warm_up: 9"))
    with plugin_folders([tmp_path]):
        assert Installed().restore(stored).method.arguments["warm_up"] == 7


@pytest.mark.parametrize(
    ("override", "change", "cause"),
    [
        ("method.penalty=11", ("", ""), "method.penalty=11.0 is out of range"),
        ("method.warm_up=0.5", ("", ""), "method.warm_up: 0.5 is not of type int"),
        ("method.penalty=null", ("", ""), "null is not of type float"),
        ("method.warmup=1", ("", ""), "the nearest is 'method.warm_up'"),
        ("depth=4", ("penalty: 1\n", ""), "method.penalty needs a value"),
        ("depth=4", ("range", "rnage"), "the nearest is 'range'"),
        ("depth=4", ("[0, 10]", "10"), "range takes the lowest and highest"),
        ("depth=4", ("type: int", "type: integer"), "the nearest is 'int'"),
        ("depth=4", ("{type: int, default: 7}", "int"), "must be a rule"),
        ("depth=4", ("penalty: 1\n", "penalty: 1\n_global_: 3\n"), "_global_ must have keys"),
    ],
)
def test_what_breaks_a_schema_is_named(override, change, cause, mine):
    with pytest.raises(BadInput, match=cause):
        mine(override, text=MINE.replace(*change))


def test_a_file_can_set_defaults_outside_its_own_group(mine):
    text = MINE + "_global_:\n  train:\n    batch_size: 5\n"
    assert mine(text=text).train.batch_size == 5
    assert mine("train.batch_size=6", text=text).train.batch_size == 6
