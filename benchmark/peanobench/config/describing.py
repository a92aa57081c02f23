"""Writing the config of a class or a callback that was handed over from Python.

One that an installed config describes gets that config, and so the id of the command line.
"""

import inspect
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import fields
from functools import cache
from typing import Any

from peanobench.config.build import build, locate
from peanobench.config.catalogue import Catalogue
from peanobench.config.compose import yaml_schema
from peanobench.config.effects import is_lightning_module, overrides_hook
from peanobench.config.fingerprint import fingerprint
from peanobench.config.objects import GivenCallback, GivenClass, Objects, target_for
from peanobench.config.plugins import BUILT_IN, is_built_in
from peanobench.config.schema import COMPONENTS, NODE_KEYS, Values
from peanobench.config.sources import code_part, source_of
from peanobench.data import FORMS
from peanobench.errors import BadInput
from peanobench.method import Method, Successor
from peanobench.task import Task

# The classes that this process has run, by the hash that their records have.
_known: dict[str, GivenClass] = {}
# From a class's fingerprint after a run to the one before. A run may fill a list that it names.
_before_run: dict[str, str] = {}

# How many arguments we pass to a class of each kind, before its own keys.
OUR_ARGUMENTS = {"task": 0, "model": 2, "method": 0, "successor": 0, "module": 1}


def describe_class(group: str, cls: type) -> GivenClass | str:
    """Give the name of the installed component that is this class, or else make one of it."""
    catalogue, kind = Catalogue(), _kind(group, cls)
    installed = catalogue.components()[group]
    if name := _name_of(cls, group, installed):
        return name
    if not (name := cls.__name__).isascii():
        raise BadInput(f"the name of the class {name} must be ASCII, as it becomes a config's")
    parameters = _own_parameters(cls, kind)
    written = Values(kind="method" if kind == "module" else kind, description="")
    written["_target_"] = target_for(name, _stable_fingerprint(cls))
    inherited: Mapping[str, Any] = {}
    for parent in filter(None, (_name_of(each, group, installed) for each in cls.__mro__[1:])):
        keys = catalogue.defaults(**{group: parent}, tuned="none").components[group].arguments
        takes_any = any(each.kind is each.VAR_KEYWORD for each in parameters.values())
        if parent != name and (takes_any or keys.keys() - {"hidden"} <= parameters.keys()):
            written["defaults"], inherited = [parent, "_self_"], keys
            # Neither the parent's claim nor the usual default model is this class's.
            written |= {"method": {"told_level": None}, "task": {"model": None}}.get(group, {})
        break
    written |= _keys(cls, group, parameters, inherited)
    if kind == "model" and "defaults" not in written:
        written |= _model_keys(cls)
    return GivenClass(cls, group, name, written)


def _kind(group: str, cls: type) -> str:
    bases, is_module = {each.__name__ for each in cls.__mro__}, is_lightning_module(cls)
    if group == "task" and issubclass(cls, Task):
        return "task"
    if group == "method" and (is_module or issubclass(cls, Method | Successor)):
        return "module" if is_module else "method" if issubclass(cls, Method) else "successor"
    if group == "model" and is_module and overrides_hook(cls, "training_step"):
        raise BadInput(f"{cls.__name__} has a training_step, so give it as method=, not model=")
    if group == "model" and bases & {"Module", "BlockModel"}:
        return "model"
    wanted = {
        "task": "peanobench.Task",
        "model": "torch.nn.Module",
        "method": "peanobench.Method, peanobench.Successor or LightningModule",
    }
    raise BadInput(f"{group}={cls.__name__}: the class must be a subclass of {wanted[group]}")


def _name_of(cls: type, group: str, installed: Mapping[str, Any]) -> str | None:
    path = f"{cls.__module__}.{cls.__qualname__}"
    names = [name for name, each in installed.items() if each.target == path]
    names = [name for name in names if is_built_in((group, name))] or names
    return names[0] if len(names) == 1 and locate(path) is cls else None


def _own_parameters(cls: type, kind: str) -> dict[str, inspect.Parameter]:
    signature = inspect.signature(cls)
    try:
        ours = signature.bind_partial(*[None] * OUR_ARGUMENTS[kind]).arguments
    except TypeError:
        given = "(inputs, hidden)" if kind == "model" else "(network)"
        raise BadInput(
            f"{cls.__name__} is built as {cls.__name__}{given}, and must take that"
        ) from None
    return {name: each for name, each in signature.parameters.items() if name not in ours}


def _keys(
    cls: type, group: str, parameters: Mapping[str, inspect.Parameter], inherited: Iterable[str]
) -> Values:
    """Make a key of each argument, so that it can be overridden and swept."""
    reserved = {each.name for each in fields(yaml_schema(COMPONENTS[group]))} - {"group"}
    reserved |= {"name", "kind", "model", "defaults", "reads", "extractor"}
    keys = Values()
    for name, each in parameters.items():
        if name in reserved or each.kind in (each.VAR_POSITIONAL, each.VAR_KEYWORD):
            continue
        if each.default is each.empty:
            keys |= {} if name in inherited else {name: "???"}
        elif type(each.default) in (bool, int, float, type(None)) or _is_plain_text(each.default):
            keys[name] = each.default
    if group == "model":
        _, width, *_ = [*inspect.signature(cls).parameters.values(), None, None]
        keys |= {"hidden": width.default} if width and type(width.default) is int else {}
    return keys


def _is_plain_text(value: object) -> bool:
    return type(value) is str and "${" not in value and value != "???"


def _model_keys(cls: type) -> Values:
    if any(each.__name__ == "BlockModel" for each in cls.__mro__):
        family = {"override /family@_global_.family": "blocks"}
        return {"family": "blocks", "forms": ["grid"], "defaults": [family]}
    return {"forms": list(FORMS)}


def _stable_fingerprint(value: object) -> str:
    return _before_run.get(hashed := fingerprint(value), hashed)


@contextmanager
def remembering(given: Sequence[GivenClass], objects: Objects) -> Iterator[None]:
    """Keep the classes for `class_for`, and do not take what a run does to them for an edit."""
    _known.update({source_of([each.target]): each for each in given})
    classes = [each.cls for each in given]
    values = [each.unused() for each in objects.callbacks.values()]
    before = [_stable_fingerprint(each) for each in (*classes, *values)]
    try:
        yield
    finally:
        for each, hashed in zip((*classes, *values), before, strict=True):
            _before_run[fingerprint(each)] = hashed


def class_for(stored: Values, group: str, offered: Sequence[type]) -> GivenClass | None:
    """Find the class that made a record, or else one of its name among those `offered`.

    A class of the running script or notebook counts only if its code is exactly the record's.
    """
    name, source = stored[group]["name"], code_part(stored.get("sources", {}).get(group, ""))
    if source in _known:
        return _known[source]
    found = next((each for each in offered if each.__name__ == name), None)
    if found is None and isinstance(own := vars(sys.modules["__main__"]).get(name), type):
        is_same = source == source_of([target_for(name, _stable_fingerprint(own))])
        found = own if is_same else None
    described = found and describe_class(group, found)
    return described if isinstance(described, GivenClass) else None


def describe_objects(callbacks: Sequence[Any], loggers: Sequence[Any]) -> Objects:
    for group, base, objects in (
        ("callbacks", "Callback", callbacks),
        ("loggers", "Logger", loggers),
    ):
        for each in objects:
            if not any(_is_lightnings(cls, base) for cls in type(each).__mro__):
                raise BadInput(f"{group} takes objects of lightning.pytorch's {base}, not {each!r}")
    given, nodes = dict[str, GivenCallback](), dict[str, Values]()
    for callback in map(GivenCallback, callbacks):
        name, node = _callback_node(callback.unused())
        name += f"_{len(given) + 1}" if name in given else ""
        given[name], nodes[name] = callback, node
    return Objects(given, nodes, loggers)


def _is_lightnings(cls: type, name: str) -> bool:
    return cls.__name__ == name and cls.__module__.startswith("lightning.")


def _callback_node(callback: Any) -> tuple[str, Values]:
    for name, node in _built_in_callbacks().items():
        if locate(node["_target_"]) is not type(callback):
            continue
        # One that only watches has no key in the id, so its settings do not matter.
        if all(rule.get("id") is False for rule in node["_schema_"].values()):
            return name, node
        read = {key: getattr(callback, key, node[key]) for key in node.keys() - NODE_KEYS}
        # EarlyStopping keeps its min_delta with a sign.
        node = node | {key: abs(v) if isinstance(v, float) else v for key, v in read.items()}
        if fingerprint(build(node)) == fingerprint(callback):
            return name, node
    name = type(callback).__name__
    return name, {"_target_": target_for(name, _stable_fingerprint(callback))}


@cache
def _built_in_callbacks() -> Mapping[str, Values]:
    names = sorted(file.stem for file in (BUILT_IN / "callbacks").glob("*.yaml"))
    return Catalogue().defaults(callbacks=f"[{','.join(names)}]").callbacks
