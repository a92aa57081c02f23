"""The components that are installed, and a record's config read against them.

Nothing stored is ever imported, called or interpolated, so opening a store runs none of its code.
"""

import logging
import re
import shlex
from collections.abc import Container
from dataclasses import fields
from functools import cache, cached_property, reduce
from typing import Any

import yaml
from omegaconf import OmegaConf

from peanobench.config import released
from peanobench.config.compose import (
    CONFIG_NAME,
    application,
    config_errors_as_bad_input,
    to_override,
    yaml_schema,
)
from peanobench.config.hydra_private import Composer
from peanobench.config.plugins import (
    BUILT_IN,
    BrokenPlugin,
    Key,
    built_in_file,
    check_imports,
    plugins,
)
from peanobench.config.schema import (
    COMPONENTS,
    RunConfig,
    Values,
    leaves,
    settable_values,
    targets_of,
    with_id_values,
)
from peanobench.config.sources import code_part, released_source_of, source_of
from peanobench.config.validation import check_kind, component_config, is_plugin, typed_config
from peanobench.errors import BadInput

log = logging.getLogger(__name__)

# The keys of a stored config that follow from its cell.
DERIVED = re.compile(r"depth|seed|hints|sources\..*|(task|method|model)\.name")


class Catalogue:
    """What can be run, with the plugins that were in view when it was made."""

    def __init__(self) -> None:
        self.hydra = application()
        # Composing is slow.
        self.defaults = cache(self._defaults)

    @cached_property
    def composer(self) -> Composer:
        return Composer(self.hydra.config_loader, CONFIG_NAME)

    def names(self, group: str) -> list[str]:
        return self.hydra.config_loader.get_group_options(group)

    def components(self, unusable: Container[Key] = ()) -> dict[str, dict[str, Any]]:
        """Give each task's, method's and model's config by name. A broken plugin is left out."""
        found: dict[str, dict[str, Any]] = {group: {} for group in COMPONENTS}
        for group, configs in found.items():
            for name in self.names(group):
                if (group, name) in unusable:
                    continue
                try:
                    configs[name] = component_config(group, name, self._keys(group, name), False)
                except BrokenPlugin as error:
                    log.warning("warning: %s", error)
                except BadInput as error:
                    fault = " ".join(str(error).splitlines())
                    log.warning("warning: %s", plugins().broken((group, name), fault))
        return found

    def experiments(self) -> dict[str, str]:
        """Give each experiment's description, which is the comment on its second line."""
        descriptions = {}
        for name in self.names("experiment"):
            path = f"experiment/{name}.yaml"
            file = (plugins().folder_with(path) or BUILT_IN) / path
            lines = file.read_text("utf-8", errors="replace").splitlines() if file.is_file() else []
            comment = "".join(lines[1:2])
            descriptions[name] = comment.lstrip("# ") if comment.startswith("#") else ""
        return descriptions

    def _defaults(self, **choices: str) -> RunConfig:
        """Make the config of a run with these components, and no other overrides."""
        config, _, chosen = self.composer([f"{group}={name}" for group, name in choices.items()])
        return typed_config(config, chosen, check=False)

    def _keys(self, group: str, name: str) -> Values:
        if (group, name) not in plugins().by_key:
            return _describing_keys((group, name))
        with config_errors_as_bad_input():
            config = self.composer([f"{group}={name}"]).config
            check_kind(config, group)
            values: Any = OmegaConf.to_container(config[group], resolve=True)
            return dict(values)


def _describing_keys(key: Key) -> Values:
    """Read the keys that describe a built-in straight from its file, as composing is slow.

    That is enough, since no built-in extends another.
    """
    written = _parsed(built_in_file(key).read_text("utf-8"))
    values = _parsed((BUILT_IN / "kind" / f"{written['kind']}.yaml").read_text("utf-8")) | written
    wanted = {each.name for each in fields(yaml_schema(COMPONENTS[key[0]]))}
    return {name: value for name, value in values.items() if name in wanted}


@cache
def _parsed(text: str) -> Values:
    return dict(yaml.load(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader)))


class Installed:
    """Tells what the installed components of the same names make of a record's `config`."""

    def __init__(self) -> None:
        self._catalogue = Catalogue()
        self.components, self._plugins = self._catalogue.components(), plugins().by_key

    def lacks(self, stored: Values) -> list[str]:
        """List the groups whose component is not installed."""
        names = {group: stored[group]["name"] for group in COMPONENTS}
        for group in COMPONENTS.keys() & stored.get("sources", {}):
            # A user's component may have had its name before a built-in did.
            is_later = names[group] not in released.NAMES[group]
            if is_later and (group, names[group]) not in self._plugins:
                names[group] = None
        return [group for group, own in self.components.items() if names[group] not in own]

    def defaults(self, stored: Values, any_model: bool = False) -> RunConfig:
        """Give the default config of the record's cell, or with `any_model` of its task and method.

        The default component stands in for one that is not installed.
        """
        lacking, defaults = self.lacks(stored), self._catalogue.defaults
        names = {group: stored[group]["name"] for group in COMPONENTS if group not in lacking}
        model = names.pop("model", None)
        if lacking:
            names["tuned"] = "none"
        if not any_model and model not in (None, defaults(**names).model.name):
            names["model"] = model
        if defaults(**names).search_depth > stored["depth"]:
            names["tuned"] = "none"
        return defaults(**names)

    def command(self, stored: Values, seed: int | list[int], data_path: str | None) -> str:
        """Write the command that repeats a record: its cell, and what is not known as a default."""
        cell = {group: stored[group]["name"] for group in COMPONENTS}
        cell |= {"depth": stored["depth"], "seed": seed}
        own = {key: value for key, value in leaves(stored) if not DERIVED.fullmatch(key)}
        callbacks = {f"++{key}": own.pop(key) for key in list(own) if key.startswith("callbacks.")}
        if names := callbacks.pop("++callbacks.names", None):
            cell["callbacks"] = names
        if not self.lacks(stored):
            usual = self.defaults(stored)
            defaults = dict(leaves(settable_values(usual)))
            # A key that came later is left out of a record that has its old behaviour.
            restored = dict(
                leaves(settable_values(with_id_values(usual, stored).method), "method.")
            )
            own = restored | own
            # As text, since 1, 1.0 and true are equal and give three ids.
            own = {
                k: v for k, v in own.items() if to_override(defaults.get(k, v)) != to_override(v)
            }
            # A dict in place of a single value has no default for its own keys.
            wholes = {key: reduce(_part, key.split("."), stored) for key in defaults}
            own |= {key: value for key, value in wholes.items() if isinstance(value, dict)}
        if data_path is not None:
            own = {"task.path": data_path} | own
        overrides = [
            f"{key}={to_override(value)}" for key, value in (cell | own | callbacks).items()
        ]
        return shlex.join(["peano", "run", *overrides])

    def has_changed(self, stored: Values, group: str) -> bool:
        """Tell whether the installed component of this group has other code than the record's."""
        component = self.defaults(stored).components[group]
        source = stored.get("sources", {}).get(group)
        if source is None or not is_plugin(group, component):
            return source is not None or is_plugin(group, component)
        targets = targets_of(component.node())
        return code_part(source) not in (source_of(targets), released_source_of(targets))

    def restore(self, stored: Values, imported: Container[str] = ("method", "model")) -> RunConfig:
        """Make the config to load a record's model with: installed classes, and stored values.

        The classes of the `imported` groups are imported, so that a fault in one is named.
        """
        for group in self.lacks(stored):
            # A model that took hints needs its task to give them.
            if group != "task" or stored.get("hints"):
                raise BadInput(
                    f"this record needs {group} {stored[group]['name']!r}, not installed here; "
                    "install its plugin, give its folder with --config-dir, "
                    "or in Python give its class to load(classes=[...])"
                )
        config = self.defaults(stored)
        for group in "method", "model":
            component = config.components[group]
            if group in imported:
                check_imports((group, component.name), component.node())
            if self.has_changed(stored, group):
                message = "warning: the code of %s %s has changed since this run"
                log.warning(message, group, component.name)
        return with_id_values(config, stored)


def _part(values: Any, name: str) -> Any:
    return values.get(name) if isinstance(values, dict) else None
