"""Settings: a config as plain values, with its components' names, and the objects they build."""

import re
from collections.abc import Callable, Iterator
from dataclasses import fields
from typing import Any, cast

from hydra.utils import get_object
from omegaconf import DictConfig, OmegaConf

from peanobench.conf.schema import DESCRIPTORS
from peanobench.config.plugins.discovery import is_built_in, plugins
from peanobench.config.sources import is_ours, source_of
from peanobench.core.protocols import Learner, Method
from peanobench.core.task import Task
from peanobench.paradigms.references.chance import Chance

Settings = dict[str, Any]

# The keys that a result depends on, besides the seed.
SCIENCE = ("task", "method", "model", "depth", "horizon", "train", "eval", "sizes")
# Keys that describe a component, or say where it may run, and that no result depends on.
INCIDENTAL = {
    *("task.description", "task.horizon", "model.description", "model.forms"),
    *("method.description", "method.forms", "method.families", "method.min_depth"),
    *("method.search", "model.search", "tuned_by"),
    *("method.told_level", "method.priors", "model.priors", "method.only_with"),
}
# How a model is trained, not what it is trained to.
MACHINERY = {"train.accelerator": "cpu", "train.kernel": True}
# Stored records may lack these keys. So that they keep their ids, only other values are stored.
UNSAID = MACHINERY | {"method.inducer.pointer": "none", "method.inducer.shuffle_rules": False}
# What takes a user's class, and makes a component of it.
ADAPTERS = {
    "model": "peanobench.models.own.model_of",
    "method": "peanobench.paradigms.own.choice.method_of",
}


def settings_of(config: DictConfig, choices: dict[str, str], complete: bool = True) -> Settings:
    """`choices` has the option that Hydra took from each group, which is the component's name.

    Unless `complete`, a key may still wait for its value.
    """
    settings = {key: plain(config[key], complete) for key in (*SCIENCE, "tuned_by")}
    for group in DESCRIPTORS:
        settings[group] = {"name": choices[group], **settings[group]}
    if sources := _sources(settings):
        settings["sources"] = sources
    return settings


def _sources(settings: Settings) -> dict[str, str]:
    """A hash for each part that is a user's, so that a mended one is not taken for the old one."""
    sources = {}
    for group in (*DESCRIPTORS, "train"):
        key, targets = (group, settings[group].get("name", "")), targets_of(settings[group])
        shipped = group == "train" or (is_built_in(key) and key not in plugins().by_key)
        if not (shipped and all(map(is_ours, targets))):
            sources[group] = source_of(targets)
    return sources


def targets_of(part: Settings) -> list[str]:
    found = {key: value for key, value in leaves(part) if key.endswith("_target_")}
    return [str(found[key]) for key in sorted(found)]


def plain(value: Any, complete: bool = True) -> Any:
    if not OmegaConf.is_config(value):
        return value
    return OmegaConf.to_container(value, resolve=True, throw_on_missing=complete)


def parameters(settings: Settings, prefix: str = "") -> Settings:
    """What identifies a result: no module paths, nothing `INCIDENTAL`, and no unset `sizes`."""
    if not prefix and not has_sizes(settings):
        settings = {key: value for key, value in settings.items() if key != "sizes"}
    if not prefix and data_path(settings) is not None:
        settings = settings | {"task": {k: v for k, v in settings["task"].items() if k != "path"}}
    return {
        key: parameters(value, f"{prefix}{key}.") if isinstance(value, dict) else value
        for key, value in settings.items()
        if key != "_target_"
        and f"{prefix}{key}" not in INCIDENTAL
        and (f"{prefix}{key}", value) not in UNSAID.items()
    }


def data_path(settings: Settings) -> str | None:
    """Where the data is, if the task's version is a hash of it. No result depends on that."""
    task = settings.get("task", {})
    return task.get("path") if isinstance(task.get("version"), str) else None


def has_sizes(settings: Settings) -> bool:
    return any(size is not None for size in settings.get("sizes", {}).values())


def depth_of_search(settings: Settings) -> int:
    """The highest level that `peano tune` saw in choosing these settings, or 0 if it did not."""
    found = re.match(r"depth([0-9]{1,9})-", settings["tuned_by"] or "")
    return int(found[1]) if found else 0


def examples_by_level(settings: Settings) -> dict[int, int]:
    """How many the method is given of each level that it sees at all."""
    depth, full = settings["depth"], settings["task"]["examples"]
    target, source = (settings.get("sizes", {}).get(key) for key in ("target", "source"))
    sizes = dict.fromkeys(range(1, depth), source) | {depth: target}
    return {level: size or full for level, size in sizes.items() if size != 0}


def leaves(settings: Settings, prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Every value, under its dotted key."""
    for key, value in settings.items():
        if isinstance(value, dict):
            yield from leaves(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def build(node: Settings, adapter: str | None = None, **given: Any) -> Any:
    """Call `_target_` with the other keys, building those that have a `_target_` themselves."""
    arguments = {
        key: build(value) if isinstance(value, dict) and "_target_" in value else value
        for key, value in node.items()
        if key != "_target_"
    }
    target = get_object(node["_target_"])
    if adapter is None or is_ours(node["_target_"]):
        return target(**arguments, **given)
    return get_object(adapter)(target, **arguments, **given)


def build_task(settings: Settings) -> Task:
    return cast(Task, _build_component(settings, "task"))


def build_learner(settings: Settings) -> Learner:
    return cast(Learner, build(settings["train"], model=_build_component(settings, "model")))


def build_method(settings: Settings, wrap: Callable[[Learner], Any] | None = None) -> Method:
    """With no examples at all, every method guesses. `wrap` gives a stand-in for the learner."""
    learner = build_learner(settings)
    if wrap is not None:
        learner = wrap(learner)
    if not examples_by_level(settings):
        return Chance(learner)
    return cast(Method, _build_component(settings, "method", learner=learner))


def _build_component(settings: Settings, group: str, **given: Any) -> Any:
    descriptive = {"name", *(field.name for field in fields(DESCRIPTORS[group]))} - {"_target_"}
    node = {key: value for key, value in settings[group].items() if key not in descriptive}
    return build(node, ADAPTERS.get(group), **given)
