"""Our quick ways to a config give what Hydra's own composition gives."""

import pytest
from hydra.types import RunMode
from omegaconf import OmegaConf

from peanobench.config.catalogue import Catalogue
from peanobench.config.compose import application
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
