"""A record's config, read against the installed configs of the same names.

Nothing stored is ever imported, called or interpolated, so opening a store runs none of its code.
"""

import json
import shlex
from typing import Any

from hydra.core.override_parser.types import Quote, QuotedString

from peanobench.conf.schema import DESCRIPTORS
from peanobench.config.catalogue import open_catalogue
from peanobench.config.settings import Settings, depth_of_search, leaves, parameters
from peanobench.core.errors import BadInput


def restore(stored: Settings) -> Settings:
    """Settings to load the record's model with: the installed targets, and the stored values."""
    installed = _installed(stored)
    for group in "method", "model":
        if installed[group]["name"] != stored[group]["name"]:
            raise BadInput(
                f"this record needs {group} {stored[group]['name']!r}, not installed here"
            )
    return _overlaid(installed, parameters(stored))


def command(stored: Settings) -> str:
    """The command that repeats a record: its cell, and whatever differs from the defaults."""
    cell = {group: stored[group]["name"] for group in DESCRIPTORS}
    cell |= {"depth": stored["depth"], "seed": stored["seed"]}
    defaults = dict(leaves(_installed(stored)))
    changed = {
        key: value
        for key, value in leaves(stored)
        if key in defaults and defaults[key] != value and key not in cell
        if key.removesuffix(".name") not in DESCRIPTORS
    }
    overrides = [f"{key}={spelled(value)}" for key, value in (cell | changed).items()]
    return shlex.join(["peano", "run", *overrides])


def _installed(stored: Settings) -> Settings:
    """The defaults for those of the record's components that are installed."""
    with open_catalogue() as catalogue:
        names = {group: stored[group]["name"] for group in DESCRIPTORS}
        choices = {group: name for group, name in names.items() if name in catalogue.names(group)}
        defaults = catalogue.defaults(**choices)
        if depth_of_search(defaults) > stored["depth"]:
            return catalogue.defaults(**choices, tuned="none")
        return defaults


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
