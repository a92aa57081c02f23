"""Making objects from a config."""

import inspect
from collections.abc import Mapping
from copy import deepcopy
from typing import Any, cast

from peanobench.config.hydra_private import import_object
from peanobench.config.released import current_path
from peanobench.config.schema import INHERITED, NODE_KEYS, ComponentConfig, TaskConfig, has_target
from peanobench.task import Task


def locate(target: str) -> Any:
    """Import what a `_target_` names."""
    return import_object(current_path(target))


def build(node: Mapping[str, Any]) -> Any:
    """Call `_target_` with the other keys, building those that have a `_target_` themselves."""
    return locate(node["_target_"])(**_arguments(node))


def arguments_of(component: ComponentConfig) -> dict[str, Any]:
    """Make the keyword arguments of a component's class. They share nothing with the config."""
    return _arguments(component.node())


def build_task(config: TaskConfig) -> Task:
    return cast(Task, build(config.node()))


def _arguments(node: Mapping[str, Any]) -> dict[str, Any]:
    left_out = NODE_KEYS | _not_taken(node)
    return {
        name: build(value) if has_target(value) else deepcopy(value)
        for name, value in node.items()
        if name not in left_out
    }


def _not_taken(node: Mapping[str, Any]) -> set[str]:
    """A subclass that was written before its parent gained a key need not take the default."""
    later = {
        name
        for name, rule in node.get("_schema_", {}).items()
        if rule.get("id") is False or ("default" in rule and node.get(name) == rule["default"])
    }
    if not (later and isinstance(cls := locate(node["_target_"]), type)):
        return set()
    parameters = inspect.signature(cls).parameters
    takes_any = any(each.kind is each.VAR_KEYWORD for each in parameters.values())
    required = {name for name, each in parameters.items() if each.default is each.empty}
    inherited = {name for name in later - required if node["_schema_"][name].get(INHERITED)}
    return inherited if takes_any else inherited | (later - parameters.keys())
