"""Checking a composed config against the ranges and choices of its schemas."""

from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from typing import Any

from omegaconf import DictConfig, ListConfig, OmegaConf

from peanobench.conf.schema import DESCRIPTORS
from peanobench.config.sources import is_ours
from peanobench.core import limits
from peanobench.core.errors import BadInput, check_range, unknown


def validate(config: DictConfig) -> None:
    for group in DESCRIPTORS:
        check_schema(config, group)
    _check_node(config, "")
    if config.horizon is None:
        raise BadInput("horizon needs a value")
    if config.horizon <= config.depth:
        raise BadInput(f"horizon={config.horizon} must be above depth={config.depth}")
    for key, size in config.sizes.items():
        if size is not None and size > config.task.examples:
            raise BadInput(f"sizes.{key}={size} is more than task.examples={config.task.examples}")
    if not config.store:
        raise BadInput("store must name a folder")


def check_schema(config: DictConfig, group: str) -> None:
    schema = OmegaConf.get_type(config, group)
    if schema is None or not issubclass(schema, DESCRIPTORS[group]):
        raise BadInput(
            f"the {group}'s YAML needs 'kind: {group}', or '/schema/{group}@_here_' in its defaults"
        )


def own_keys(node: DictConfig) -> list[str]:
    """Those that a plugin's YAML adds to its schema."""
    schema = OmegaConf.get_type(node)
    if not is_dataclass(schema) or OmegaConf.is_struct(node) or is_ours(node.get("_target_", "")):
        return []
    return [str(key) for key in node if key not in {field.name for field in fields(schema)}]


def check_own_keys(config: DictConfig, declared: DictConfig) -> None:
    """Components' schemas are open, so refuse overrides that their YAML gives no ground for."""
    for group in DESCRIPTORS:
        node, before = config.get(group), declared.get(group)
        if not (isinstance(node, DictConfig) and isinstance(before, DictConfig)):
            continue
        for key in node:
            if key not in before.keys():  # noqa: SIM118 - `in` leaves out keys without a value
                valid = (f"{group}.{each!s}" for each in before if each != "_target_")
                raise unknown("key", f"{group}.{key!s}", valid)
        for key in own_keys(node):
            usual = _kind_of(before.get(key))
            if usual and node[key] is not None and _kind_of(node[key]) != usual:
                raise BadInput(f"{group}.{key}: {node[key]!r} is not {usual}")


def _kind_of(value: Any) -> str | None:
    return {bool: "true or false", int: "a number", float: "a number"}.get(type(value))


def checked_seeds(given: list[Any]) -> list[int]:
    """The distinct seeds among `given`, each of which is a seed or a list of them."""
    seeds = [seed for item in given for seed in (item if isinstance(item, list) else [item])]
    if not seeds:
        raise BadInput("no seeds: seed must be an integer, or a list with at least one")
    if len(seeds) > limits.MAX_SEEDS:
        raise BadInput(f"seed: more than the limit of {limits.MAX_SEEDS:,} seeds")
    for seed in seeds:
        if type(seed) is not int or not 0 <= seed <= limits.MAX_SEED:
            raise BadInput(f"seed must be an integer from 0 to 2**63 - 1, not {seed!r}")
    return list(dict.fromkeys(seeds))


def unknown_key(key: str, schema: Any) -> BadInput:
    prefix = key[: key.rfind(".") + 1]
    names = (field.name for field in fields(schema) if field.name != "_target_")
    return unknown("key", key, (prefix + name for name in names))


def _check_node(node: DictConfig, prefix: str) -> None:
    schema = OmegaConf.get_type(node)
    if not is_dataclass(schema):
        return
    known = {field.name: field.metadata for field in fields(schema)}
    own = own_keys(node)
    for key in map(str, node):
        if key in own:
            continue
        # Hydra lets +key=value past a schema.
        if key not in known:
            raise unknown_key(prefix + key, schema)
        if isinstance(node[key], DictConfig) and not known[key]:
            _check_node(node[key], f"{prefix}{key}.")
        else:
            _check_value(prefix + key, node[key], known[key])
    if missing := [key for key in known if key not in node]:
        raise BadInput(f"{prefix}{missing[0]} needs a value")


def _check_value(key: str, value: Any, rules: Mapping[str, Any]) -> None:
    if "choices" in rules:
        for choice in value if isinstance(value, ListConfig) and value else [value]:
            if choice not in rules["choices"]:
                raise unknown(key, str(choice), rules["choices"])
    if "range" in rules and value is not None:
        if not isinstance(value, int | float):
            raise BadInput(f"{key}: {value!r} is not a number")
        check_range(f"{key}={value}", value, *rules["range"])
