"""From the overrides of a command line to the configurations and seeds that they ask for."""

import re
from collections.abc import Mapping, Sequence
from itertools import islice, product
from math import prod
from typing import Any

from hydra.core.config_loader import ConfigLoader
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override
from omegaconf import DictConfig, OmegaConf

from peanobench.config.hydra_private import Composer
from peanobench.config.plugins import warn_of_faults
from peanobench.errors import BadInput
from peanobench.limits import MAX_CONFIGURATIONS, MAX_SEEDS

GROUPS = ("task", "method", "model", "logger", "experiment")
# A component's class or schema: in the override's key, or as a key of a dict in its value.
FIXED_KEY = re.compile(r"^[^=]*\.(_target_|_schema_)[.=]|[{,]\s*(_target_|_schema_)\s*:")
NOT_A_NUMBER = re.compile(r"([^=]*)=(nan|inf)")


def check_groups(overrides: list[str]) -> None:
    """Refuse what Hydra would answer without naming the key, and warn of broken plugins."""
    named = []
    for override in OverridesParser.create().parse_overrides(overrides):
        key = override.key_or_group
        if key in ("family", "successor"):
            raise BadInput(f"{override.input_line}: this follows from the model; set model")
        if key == "tuned" and override.input_line != "tuned=none":
            raise BadInput(f"{override.input_line}: the only choice is tuned=none")
        if key not in GROUPS:
            continue
        if not (override.is_sweep_override() or type(override.value()) is str):
            raise BadInput(f"{override.input_line}: {key} takes a name, or names between commas")
        names = override.sweep_iterator() if override.is_choice_sweep() else [override.value()]
        named += [(key, str(name)) for name in islice(names, MAX_CONFIGURATIONS)]
    warn_of_faults(in_use=named)


def as_config(overrides: list[str]) -> DictConfig:
    """Nest the values of overrides, read by Hydra's grammar. YAML takes `{a:1}` for a key alone."""
    config = OmegaConf.create()
    for override in OverridesParser.create().parse_overrides(overrides):
        OmegaConf.update(config, override.key_or_group, override.value())
    return config


def grids(
    params: Mapping[str, Any], also: Sequence[Mapping[str, Any]], arguments: list[str]
) -> list[list[str]]:
    """Combine the command line with an experiment's grid, and with each of those in `also`."""
    if not isinstance(also, Sequence) or not all(isinstance(each, Mapping) for each in also):
        raise BadInput("hydra.sweeper.also must be a list of mappings, each like its params")
    parse, main = OverridesParser.create().parse_overrides, [*_lines(params), *arguments]
    given, found = {each.key_or_group: each for each in parse(arguments)}, [main]
    for changes in also:
        axes = {own.key_or_group: _axis(own) for own in parse(_lines(changes))}
        for key in axes.keys() & given.keys():
            axes[key] = [choice for choice in _axis(given[key]) if choice in axes[key]]
        if all(axes.values()):
            values = {key: (each.partition("=")[2] for each in axes[key]) for key in axes}
            found.append([*main, *(f"{key}={','.join(values[key])}" for key in values)])
    return found


def _lines(params: Mapping[str, Any]) -> list[str]:
    return [f"{key}={value}" for key, value in params.items()]


def expand(loader: ConfigLoader, arguments: list[str]) -> tuple[list[list[str]], list[Any] | None]:
    """List the overrides of each configuration, and their seeds if any were given."""
    parsed = OverridesParser.create(config_loader=loader).parse_overrides(arguments)
    # As in Hydra, the last override of a key wins.
    overrides = {override.key_or_group: override for override in parsed}
    for key, override in overrides.items():
        if fixed := FIXED_KEY.search(str(override.input_line)):
            name = fixed[1] or fixed[2]
            raise BadInput(f"{key}: {name} cannot be overridden; add a config of another name")
        if override.is_delete():
            raise BadInput(f"{override.input_line}: a key can be changed, but not deleted")
        if override.is_sweep_override() and not override.is_discrete_sweep():
            raise BadInput(f"{override.input_line}: sweep over a list of values or a range()")
    seed = overrides.pop("seed", None)
    axes = [_axis(override) for override in overrides.values()]
    if prod(map(len, axes)) > MAX_CONFIGURATIONS:
        raise BadInput(
            f"the sweep has more than the limit of {MAX_CONFIGURATIONS:,} configurations"
        )
    return [list(choice) for choice in product(*axes)], _seeds(seed) if seed else None


def _axis(override: Override) -> list[str]:
    key = override.get_key_element()
    if not override.is_sweep_override():
        return [f"{key}={override.get_value_element_as_str()}"]
    values = islice(override.sweep_string_iterator(), MAX_CONFIGURATIONS + 1)
    if not (axis := [f"{key}={value}" for value in values]):
        raise BadInput(f"{override.input_line} has no values")
    return axis


def _seeds(override: Override) -> list[Any]:
    if override.is_sweep_override():
        return list(islice(override.sweep_iterator(), MAX_SEEDS + 1))
    return [override.value()]


def keeping_text(composer: Composer, overrides: list[str]) -> list[str]:
    """Quote the words nan and inf where a key takes text. Hydra would read them as numbers."""
    if not any(map(NOT_A_NUMBER.fullmatch, overrides)):
        return overrides
    declared = composer(overrides).declared
    return [
        f'{found[1]}="{found[2]}"'
        if (found := NOT_A_NUMBER.fullmatch(each))
        and isinstance(OmegaConf.select(declared, key_of(each)), str)
        else each
        for each in overrides
    ]


def key_of(override: str) -> str:
    return override.partition("=")[0].lstrip("+")
