"""Expanding a command line into configurations and seeds."""

import re
from collections.abc import Mapping, Sequence
from itertools import islice, product
from math import prod
from typing import Any

from hydra.core.config_loader import ConfigLoader
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override

from peanobench.core.errors import BadInput
from peanobench.core.limits import MAX_CONFIGURATIONS, MAX_SEEDS


def grids(
    params: Mapping[str, Any], also: Sequence[Mapping[str, Any]], arguments: list[str]
) -> list[list[str]]:
    """The overrides of an experiment's grid and of those it `also` has, under a command line.

    Where a further grid and the command line set the same key, only what both give is left.
    """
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
    """The overrides of each configuration, and the seeds that they share if any were given."""
    parsed = OverridesParser.create(config_loader=loader).parse_overrides(arguments)
    # As in Hydra, the last override of a key wins.
    overrides = {override.key_or_group: override for override in parsed}
    for key, override in overrides.items():
        if key.endswith("._target_") or re.search(r"[{,]\s*_target_\s*:", str(override.input_line)):
            raise BadInput(f"{key}: _target_ cannot be overridden; add a config of another name")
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
