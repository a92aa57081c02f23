"""The installed configs, outside a run."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from functools import cached_property
from importlib.resources import files

import yaml
from hydra import compose, initialize_config_module
from hydra.core.global_hydra import GlobalHydra

from peanobench.conf import schema
from peanobench.config.composer import Composer
from peanobench.config.settings import CONFIG_MODULE, Settings, settings_of

CONFIG_NAME = "config"
GROUPS = ("task", "method", "model", "logger", "experiment")


class Catalogue:
    def names(self, group: str) -> list[str]:
        return GlobalHydra.instance().config_loader().get_group_options(group)

    def defaults(self, **choices: str) -> Settings:
        """The settings of a run with these components and no other overrides."""
        overrides = [f"{group}={name}" for group, name in choices.items()]
        return settings_of(*self._composer(overrides))

    @cached_property
    def _composer(self) -> Composer:
        master = compose(CONFIG_NAME, return_hydra_config=True)
        return Composer(GlobalHydra.instance().config_loader(), master)

    def components(self) -> dict[str, list[Settings]]:
        """What each task, method and model says of itself in its own file. Composing is slow."""
        return {
            group: [_declared(group, name) for name in self.names(group)]
            for group in schema.DESCRIPTORS
        }

    def experiments(self) -> dict[str, str]:
        """Each experiment's description: the comment on its second line."""
        texts = {name: _text("experiment", name) for name in self.names("experiment")}
        return {name: text.splitlines()[1].lstrip("# ") for name, text in texts.items()}


def _declared(group: str, name: str) -> Settings:
    written = yaml.safe_load(_text(group, name))
    # A file that also sets other keys has its own under the name of its group.
    own = asdict(schema.DESCRIPTORS[group]()) | written.get(group, written)
    return {"name": name, **own}


def _text(group: str, name: str) -> str:
    return (files(CONFIG_MODULE) / group / f"{name}.yaml").read_text("utf-8")


@contextmanager
def open_catalogue() -> Iterator[Catalogue]:
    schema.register()
    with initialize_config_module(CONFIG_MODULE, version_base="1.3"):
        yield Catalogue()
