"""A record's config, read against the installed configs of the same names.

Nothing stored is ever imported, called or interpolated, so opening a store runs none of its code.
"""

import json
import logging
import re
import shlex
from functools import cache
from typing import Any

from hydra.core.override_parser.types import Quote, QuotedString

from peanobench.conf.schema import DESCRIPTORS
from peanobench.config.catalogue import Catalogue, open_catalogue
from peanobench.config.plugins.health import check_imports
from peanobench.config.settings import Settings, depth_of_search, leaves, parameters
from peanobench.core.errors import BadInput

log = logging.getLogger(__name__)

# The keys of a stored config that follow from its cell.
DERIVED = re.compile(r"depth|seed|sources\..*|(task|method|model)\.name")


class Installed:
    """Composing is slow, so this remembers the defaults of each cell."""

    def __init__(self, catalogue: Catalogue) -> None:
        self.components = {
            group: {each["name"]: each for each in parts}
            for group, parts in catalogue.components().items()
        }
        self._defaults = cache(catalogue.defaults)

    def lacks(self, stored: Settings) -> list[str]:
        """The groups whose component is not installed."""
        return [group for group, own in self.components.items() if stored[group]["name"] not in own]

    def defaults(self, stored: Settings, any_model: bool = False) -> Settings:
        """Of the record's cell, or with `any_model` of its task and method.

        The default component stands in for one that is not installed.
        """
        lacking = self.lacks(stored)
        names = {group: stored[group]["name"] for group in DESCRIPTORS if group not in lacking}
        model = names.pop("model", None)
        if lacking:
            names["tuned"] = "none"
        if not any_model and model not in (None, self._defaults(**names)["model"]["name"]):
            names["model"] = model
        if depth_of_search(self._defaults(**names)) > stored["depth"]:
            names["tuned"] = "none"
        return self._defaults(**names)

    def command(self, stored: Settings, seed: int | list[int], data_path: str | None) -> str:
        """What repeats a record: its cell, and whatever is not known to be the default."""
        cell = {group: stored[group]["name"] for group in DESCRIPTORS}
        cell |= {"depth": stored["depth"], "seed": seed}
        own = {key: value for key, value in leaves(stored) if not DERIVED.fullmatch(key)}
        if not self.lacks(stored):
            defaults = dict(leaves(self.defaults(stored)))
            own = {key: value for key, value in own.items() if defaults.get(key, value) != value}
        if data_path is not None:
            own = {"task.path": data_path} | own
        overrides = [f"{key}={spelled(value)}" for key, value in (cell | own).items()]
        return shlex.join(["peano", "run", *overrides])


def restore(stored: Settings) -> Settings:
    """Settings to load the record's model with: the installed targets, and the stored values."""
    with open_catalogue() as catalogue:
        installed = Installed(catalogue)
        for group in installed.lacks(stored):
            if group != "task":
                raise BadInput(
                    f"this record needs {group} {stored[group]['name']!r}, not installed here; "
                    "install its plugin, or give its folder with --config-dir"
                )
        settings = installed.defaults(stored)
        for group in "method", "model":
            check_imports((group, settings[group]["name"]), settings[group])
            if settings.get("sources", {}).get(group) != stored.get("sources", {}).get(group):
                name = settings[group]["name"]
                log.warning("warning: the code of %s %s has changed since this run", group, name)
        return _overlaid(settings, parameters(stored))


def command(stored: Settings, data_path: str | None = None) -> str:
    with open_catalogue() as catalogue:
        return Installed(catalogue).command(stored, stored["seed"], data_path)


def _overlaid(installed: Settings, stored: Settings) -> Settings:
    merged = dict(installed)
    for key in installed.keys() & stored.keys():
        both = isinstance(installed[key], dict) and isinstance(stored[key], dict)
        merged[key] = _overlaid(installed[key], stored[key]) if both else stored[key]
    return merged


def spelled(value: Any) -> str:
    """`value` in Hydra's override grammar."""
    if isinstance(value, list):
        return f"[{','.join(map(spelled, value))}]"
    if isinstance(value, str):
        return value if value.isidentifier() else QuotedString(value, Quote.double).with_quotes()
    return json.dumps(value)
