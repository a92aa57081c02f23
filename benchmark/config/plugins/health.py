"""Whether a plugin's code can be used."""

import inspect
import logging
import sys
from collections.abc import Iterable
from typing import Any

from hydra._internal.utils import _locate

from peanobench.config.plugins.discovery import BrokenPlugin, Key, broken, is_built_in, plugins
from peanobench.config.settings import targets_of
from peanobench.config.sources import OURS, is_ours, libraries_of, static_fault
from peanobench.core.errors import raised_in

log = logging.getLogger(__name__)

# Code that needs no more than these imports in no time.
LIGHT = {"numpy", OURS, *(f"{OURS}.{part}" for part in ("core", "metrics", "tasks"))}


def survey(in_use: Iterable[Key] = ()) -> set[Key]:
    """Warn of all that is wrong, and return the plugins that cannot be used.

    Those `in_use` will raise their own errors.
    """
    found, unusable, quiet = plugins(), set(), set(in_use)
    warnings = list(found.warnings)
    for key, (plugin, *_) in found.by_key.items():
        if fault := found.clash(key) or _fault(key):
            unusable.add(key)
            warnings += [] if key in quiet else [fault]
        elif is_built_in(key):
            warnings.append(f"{plugin} takes the place of the built-in {' '.join(key)}")
    for warning in warnings:
        log.warning("warning: %s", warning)
    return unusable


def check_imports(key: Key, part: dict[str, Any], own_keys: Iterable[str] = ()) -> None:
    """Import the targets of one component's settings. Its own must take `own_keys`."""
    for target in targets_of(part):
        if is_ours(target):
            continue
        imported = _imported(key, target)
        if target == part.get("_target_") and (given := dict.fromkeys(own_keys)):
            try:
                inspect.signature(imported).bind_partial(**given)
            except TypeError as error:
                raise broken(key, f"{target} {error}, which its YAML has") from error


def _fault(key: Key) -> str | None:
    """Code that would take long to import is only read."""
    try:
        for target in targets_of(plugins().manifest(key).config):
            if is_ours(target):
                continue
            if fault := static_fault(target):
                raise broken(key, fault)
            if libraries_of(target) <= LIGHT:
                _imported(key, target)
    except BrokenPlugin as error:
        return str(error)
    return None


def _imported(key: Key, target: str) -> Any:
    try:
        return _locate(target)
    except (Exception, SystemExit) as error:
        if isinstance(error, SystemExit) and raised_in(error) == OURS:
            raise
        # Hydra wraps what went wrong.
        first = error.__cause__ or error
        cause = " ".join(f"{type(first).__name__}: {first}".split())
        module, _, name = target.rpartition(".")
        if (
            module in sys.modules
            and isinstance(first, ModuleNotFoundError)
            and first.name == target
        ):
            cause = f"{sys.modules[module].__file__} has no {name}"
        raise broken(key, f"cannot import {target}: {cause}") from error
