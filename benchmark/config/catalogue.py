"""The installed configs, outside a run."""

import logging
from collections.abc import Container, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from functools import cached_property
from importlib.resources import files

import yaml
from hydra import compose, initialize_config_module
from hydra.core.global_hydra import GlobalHydra

from peanobench.conf import schema
from peanobench.config.composer import Composer
from peanobench.config.explain import config_errors_as_bad_input
from peanobench.config.plugins.discovery import CONFIG_MODULE, BrokenPlugin, Key, broken, plugins
from peanobench.config.plugins.source import register
from peanobench.config.settings import Settings, plain, settings_of
from peanobench.config.validation import check_schema
from peanobench.core.errors import BadInput

log = logging.getLogger(__name__)

CONFIG_NAME = "config"
GROUPS = ("task", "method", "model", "logger", "experiment")


class Catalogue:
    def names(self, group: str) -> list[str]:
        return GlobalHydra.instance().config_loader().get_group_options(group)

    def defaults(self, **choices: str) -> Settings:
        """The settings of a run with these components and no other overrides."""
        overrides = [f"{group}={name}" for group, name in choices.items()]
        return settings_of(*self.composer(overrides), complete=False)

    @cached_property
    def composer(self) -> Composer:
        master = compose(CONFIG_NAME, return_hydra_config=True)
        return Composer(GlobalHydra.instance().config_loader(), master)

    def components(self, unusable: Container[Key] = ()) -> dict[str, list[Settings]]:
        """What each task, method and model says of itself. A plugin that cannot is left out."""
        found: dict[str, list[Settings]] = {group: [] for group in schema.DESCRIPTORS}
        for group, parts in found.items():
            for name in self.names(group):
                if (group, name) in unusable:
                    continue
                try:
                    parts.append({"name": name, **self._declared(group, name)})
                except BrokenPlugin as error:
                    log.warning("warning: %s", error)
                except BadInput as error:
                    fault = " ".join(str(error).splitlines())
                    log.warning("warning: %s", broken((group, name), fault))
        return found

    def experiments(self) -> dict[str, str]:
        """Each experiment's description: the comment on its second line."""
        lines = {name: _text("experiment", name).splitlines() for name in self.names("experiment")}
        comments = {name: "".join(own[1:2]) for name, own in lines.items()}
        return {name: text.lstrip("# ") * text.startswith("#") for name, text in comments.items()}

    def _declared(self, group: str, name: str) -> Settings:
        """Composing is slow, and a built-in component says it all in its own file."""
        if (group, name) not in plugins().by_key:
            written = yaml.safe_load(_text(group, name))
            # A file that also sets other keys has its own under the name of its group.
            return asdict(schema.DESCRIPTORS[group]()) | dict(written.get(group, written))
        with config_errors_as_bad_input():
            config = self.composer([f"{group}={name}"]).config
            check_schema(config, group)
            return dict(plain(config[group], complete=False))


def _text(group: str, name: str) -> str:
    places = (home / group / f"{name}.yaml" for home in (files(CONFIG_MODULE), *plugins().folders))
    return next(
        (each.read_bytes().decode(errors="replace") for each in places if each.is_file()), ""
    )


@contextmanager
def open_catalogue() -> Iterator[Catalogue]:
    register()
    with initialize_config_module(CONFIG_MODULE, version_base="1.3"):
        yield Catalogue()
