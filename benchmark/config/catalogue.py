"""The installed configs, outside a run."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.resources import files
from itertools import zip_longest

from hydra import compose, initialize_config_module
from hydra.core.global_hydra import GlobalHydra

from peanobench.conf import schema
from peanobench.config.settings import Settings, settings_of

CONFIG_MODULE = "peanobench.conf"
CONFIG_NAME = "config"
GROUPS = ("task", "method", "model", "logger", "experiment")


class Catalogue:
    def names(self, group: str) -> list[str]:
        return GlobalHydra.instance().config_loader().get_group_options(group)

    def defaults(self, **choices: str) -> Settings:
        """The settings of a run with these components and no other overrides."""
        overrides = [f"{group}={name}" for group, name in choices.items()]
        config = compose(CONFIG_NAME, overrides, return_hydra_config=True)
        return settings_of(config, config.hydra.runtime.choices)

    def components(self) -> dict[str, list[Settings]]:
        """Every task, method and model. Composing is slow, so each time reads one of each."""
        found: dict[str, list[Settings]] = {group: [] for group in schema.DESCRIPTORS}
        for names in zip_longest(*map(self.names, found)):
            choices = {group: name for group, name in zip(found, names, strict=True) if name}
            settings = self.defaults(**choices)
            for group in choices:
                found[group].append(settings[group])
        return found

    def experiments(self) -> dict[str, str]:
        """Each experiment's description: the comment on its second line."""
        folder = files(CONFIG_MODULE) / "experiment"
        texts = {
            name: (folder / f"{name}.yaml").read_text("utf-8") for name in self.names("experiment")
        }
        return {name: text.splitlines()[1].lstrip("# ") for name, text in texts.items()}


@contextmanager
def open_catalogue() -> Iterator[Catalogue]:
    schema.register()
    with initialize_config_module(CONFIG_MODULE, version_base="1.3"):
        yield Catalogue()
