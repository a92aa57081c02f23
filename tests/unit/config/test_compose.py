"""Our quick ways to a config give what Hydra's own composition gives."""

import pytest
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.types import RunMode
from hypothesis import example, given, settings
from hypothesis import strategies as st
from omegaconf import OmegaConf

from peanobench.config.catalogue import Catalogue
from peanobench.config.compose import application, to_override
from peanobench.config.hydra_private import Composer


@pytest.mark.parametrize(
    "overrides",
    [
        "",
        "depth=3 task=mazes train.max_steps=7 model=conv",
        "method=ewc task=counting train={batch_size:5} ++model.hidden=3 horizon=${model.hidden}",
        "experiment=efficiency tuned=none logger=none method=successor_lm method.inducer.cell=rnn",
    ],
)
def test_the_composer_gives_what_hydra_gives(overrides):
    hydra = application()
    master = hydra.compose_config("config", [], RunMode.RUN)
    composer = Composer(hydra.config_loader, master)
    composer([*overrides.split(), "train.clip_norm=9"])
    ours, _, choices = composer(overrides.split())
    assert Catalogue().composer(overrides.split()).config == ours
    hydras = hydra.config_loader.load_sweep_config(master, overrides.split())
    assert choices == {
        group: name
        for group, name in hydras.hydra.runtime.choices.items()
        if name and not group.startswith("hydra/")
    }
    theirs = OmegaConf.masked_copy(hydras, [key for key in hydras if key != "hydra"])
    assert OmegaConf.to_yaml(ours, resolve=True) == OmegaConf.to_yaml(theirs, resolve=True)


def test_what_the_list_reads_from_a_file_is_what_a_run_composes():
    catalogue = Catalogue()
    for group, components in catalogue.components().items():
        for name, listed in components.items():
            composed = catalogue.defaults(**{group: name}).components[group]
            for key in "description", "paradigm", "form", "forms", "family", "families", "priors":
                assert getattr(listed, key, None) == getattr(composed, key, None)


PIECES = [
    *("true", "False", "null", "None", "NaN", "inf", "1", "e3", "x", "é", "???", "${x}", "${"),
    *"$}{\\\"' ,[]()=:._-+~@#*\n\t",
]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=4).map("".join)
VALUES = st.recursive(
    TEXTS | st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.just("key"), inner),
    max_leaves=3,
)


@settings(max_examples=100)
@given(VALUES)
@example("???")
@example(["true", "NULL", "Inf", "nan", "${x}", r"\${x}", r"a\\${x}" + "\\", float("-inf")])
def test_hydra_reads_a_value_back_as_it_was_written(value):
    (override,) = OverridesParser.create().parse_overrides([f"key={to_override(value)}"])
    config = OmegaConf.create({"key": override.value()})
    read = OmegaConf.to_container(config, resolve=True, throw_on_missing=True)["key"]
    assert repr(read) == repr(value)
