"""From what Hydra composed to a checked `RunConfig`, and whether its components fit together."""

import inspect
import re
from collections.abc import Mapping, Sequence
from dataclasses import MISSING, fields, is_dataclass
from math import isfinite
from typing import Any, TypeVar, cast

from omegaconf import BooleanNode, DictConfig, FloatNode, IntegerNode, OmegaConf, StringNode
from omegaconf.errors import ValidationError

from peanobench import limits
from peanobench.config.build import build_task, locate
from peanobench.config.compose import FILES_SCHEMA, unknown_key, yaml_schema
from peanobench.config.hydra_private import Composed
from peanobench.config.objects import is_given_class
from peanobench.config.plugins import Key, check_imports, is_built_in, plugins
from peanobench.config.schema import (
    COMPONENTS,
    INHERITED,
    BlockTrainConfig,
    ComponentConfig,
    MethodConfig,
    ModelConfig,
    RunConfig,
    Values,
    has_target,
    id_values,
    leaves,
    targets_of,
)
from peanobench.config.sources import is_ours
from peanobench.data import Space
from peanobench.errors import BadInput, check_range, is_order_to_stop
from peanobench.task import Task

Config = TypeVar("Config")

# The types that a `_schema_` may name. OmegaConf converts to them as it does for any other key.
TYPES: Values = {"int": IntegerNode, "float": FloatNode, "bool": BooleanNode, "str": StringNode}
LATER_TASK_KEYS = "group", "label_noise"
RULE_KEYS = "type", "range", "choices", "default", "id"


def checked_config(composed: Composed) -> RunConfig:
    """Check a configuration as far as that can be done without training."""
    for group in COMPONENTS:
        check_kind(composed.config, group)
        _check_overridden(group, composed.config[group], composed.declared[group])
    config = job_config(composed.config, composed.choices)
    if config.horizon <= config.depth:
        raise BadInput(f"horizon={config.horizon} must be above depth={config.depth}")
    for name, size in vars(config.sizes).items():
        if size is not None and size > config.task.examples:
            raise BadInput(f"sizes.{name}={size} is more than task.examples={config.task.examples}")
    for budget in "max_steps", "attempt_steps":
        if (warmup := config.train.warmup_steps) > (steps := getattr(config.train, budget, warmup)):
            raise BadInput(f"train.warmup_steps={warmup} is more than train.{budget}={steps}")
    for level in config.unseen_curves:
        check_range(f"level {level} of unseen_curves", level, config.depth + 1, config.horizon)
    for name, value in leaves(id_values(config)):
        if any(isinstance(each, float) and not isfinite(each) for each in _listed(value)):
            raise BadInput(f"{name}={value}: a record can hold only finite numbers")
    if not config.store:
        raise BadInput("store must name a folder")
    for group, component in config.components.items():
        check_imports(key := (group, composed.choices[group]), component.node())
        _check_reserved(key, component, composed)
    return config


def _listed(value: Any) -> Sequence[Any]:
    return value if isinstance(value, list | tuple) else [value]


def job_config(config: DictConfig, choices: Mapping[str, str]) -> RunConfig:
    """Read any data that the task has, and make the typed config. Every key needs a valid value."""
    if OmegaConf.get_type(config, "task") is FILES_SCHEMA:
        _describe_data(config, choices["task"])
    elif is_given_class(config.task.get("_target_", "")):
        _describe_class(config, choices["task"])
    if config.horizon is None:
        raise BadInput("horizon needs a value")
    return typed_config(config, choices, check=True)


def typed_config(config: DictConfig, choices: Mapping[str, str], check: bool) -> RunConfig:
    """`choices` has the option of each group. Unless `check`, a key may still lack its value."""
    values = {str(name): _plain(config[name], check) for name in config if name != "hydra"}
    parts = {
        group: component_config(group, choices[group], values[group], check) for group in COMPONENTS
    }
    values |= parts | {"referenced": _referenced(config)}
    values["logger"] = _converted_node(values["logger"], "logger.", check)
    values["callbacks"] = _converted_node(values["callbacks"], "callbacks.", check)
    for name, node in values["callbacks"].items():
        if not has_target(node):
            raise BadInput(f"callbacks.{name} needs a _target_; did you forget callbacks={name}?")
    if OmegaConf.get_type(config, "train") is yaml_schema(BlockTrainConfig):
        values["train"] = _section(BlockTrainConfig, values["train"], "train.", check)
    return _section(RunConfig, values, "", check)


def component_config(group: str, name: str, values: Values, check: bool) -> Any:
    """Split a component's keys into those that describe it and the arguments of its class."""
    config = COMPONENTS[group]
    described = {each.name for each in fields(yaml_schema(config))} - {"_target_"} | {"name"}
    if group == "task":
        described -= {key for key in LATER_TASK_KEYS if _takes_key(name, values, key)}
    node = {key: value for key, value in values.items() if key not in described}
    later = _later_keys(name, node) if group == "model" else {}
    rules = node.get("_schema_", {})
    if own_keys := [key for key, is_written in later.items() if is_written]:
        node["_schema_"] = {key: rule for key, rule in rules.items() if key not in own_keys}
    node = _converted_node(node, f"{group}.", check)
    for key in later.keys() - own_keys:
        node["_schema_"] = node["_schema_"] | {key: rules[key] | {INHERITED: True}}
    own = {"target": node.pop("_target_", ""), "schema": node.pop("_schema_", {}), "name": name}
    own |= {key: value for key, value in values.items() if key in described}
    if group == "task":
        own["group"] = _converted("task.group", own.get("group") or name, "str")
        own["label_noise"] = _converted("task.label_noise", own.get("label_noise", 0), "float")
    return _section(config, own | {"arguments": node}, f"{group}.", check)


def _takes_key(task: str, values: Values, key: str) -> bool:
    """In release 0.1.0, a plugin's key of this name went to its class. If it can, it still does."""
    if key not in _written(("task", task)):
        return False
    try:
        inspect.signature(locate(values["_target_"])).bind_partial(**{key: None})
    except (Exception, SystemExit) as error:
        if is_order_to_stop(error):
            raise
        # A class that does not import is reported by `check_imports`.
        return False
    return True


def _later_keys(model: str, node: Values) -> dict[str, bool]:
    """Find the keys that a built-in has gained since a plugin with its own class could extend it.

    One that the plugin writes too (True) is its own, and the others must not go over the defaults
    of its class.
    """
    written, rules = _written(("model", model)), node.get("_schema_")
    if not (isinstance(rules, dict) and "_target_" in written) or is_ours(node["_target_"]):
        return {}
    return {
        name: name in written
        for name, rule in rules.items()
        if isinstance(rule, dict) and "default" in rule and f"_schema_.{name}" not in written
    }


def _written(key: Key, children: Sequence[str] = ()) -> set[str]:
    """List the keys and the rules in a plugin's YAML, and in those of plugins that it extends."""
    if key not in plugins().by_key or key[1] in children:
        return set()
    (group, name), written = key, plugins().component(key).written
    parents = (re.sub(f"^/{group}/|@.*", "", str(each)) for each in written.get("defaults", []))
    rules = (".".join(each.split(".")[:2]) for each, _ in leaves(written))
    return set(written).union(
        rules, *(_written((group, each), [*children, name]) for each in parents)
    )


def check_kind(config: DictConfig, group: str) -> None:
    schema = OmegaConf.get_type(config, group)
    if schema is None or not issubclass(schema, yaml_schema(COMPONENTS[group])):
        raise BadInput(
            f"the {group}'s YAML needs 'kind: {group}', or '/schema/{group}@_here_' in its defaults"
        )


def _plain(value: Any, complete: bool = True) -> Any:
    if not OmegaConf.is_config(value):
        return value
    return OmegaConf.to_container(value, resolve=True, throw_on_missing=complete)


def _section(config: type[Config], values: Values, prefix: str, check: bool) -> Config:
    untyped: Any = config
    known, typed = {each.name: each for each in fields(untyped)}, Values()
    # Hydra lets +key=value past a schema.
    for name in values.keys() - known.keys():
        raise unknown_key(prefix + name, [each.name for each in fields(yaml_schema(untyped))])
    for name, each in known.items():
        if name not in values:
            if each.default is MISSING and each.default_factory is MISSING:
                raise BadInput(f"{prefix}{name} needs a value")
        elif is_dataclass(each.type) and isinstance(values[name], dict):
            typed[name] = _section(cast(type, each.type), values[name], f"{prefix}{name}.", check)
        else:
            typed[name] = tuple(values[name]) if isinstance(values[name], list) else values[name]
            if check:
                _check_value(prefix + name, values[name], each.metadata)
    return config(**typed)


def _converted_node(node: Values, prefix: str, check: bool) -> Values:
    """Apply a node's `_schema_` to its keys, and do the same for the nodes inside it."""
    converted = {
        name: _converted_node(value, f"{prefix}{name}.", check)
        if isinstance(value, dict) and name != "_schema_"
        else value
        for name, value in node.items()
    }
    if not isinstance(rules := node.get("_schema_", {}), dict):
        raise BadInput(f"{prefix}_schema_ must have a rule for each key, such as {{type: int}}")
    for name, rule in rules.items():
        _check_rule(f"{prefix}_schema_.{name}", rule)
        if name not in node and "default" not in rule:
            raise BadInput(f"{prefix}{name} needs a value")
        if (value := converted.setdefault(name, rule.get("default"))) != "???":
            converted[name] = _converted(prefix + name, value, rule.get("type", "any"))
        if check:
            _check_value(prefix + name, converted[name], rule)
    return converted


def _check_rule(place: str, rule: Any) -> None:
    if not isinstance(rule, dict):
        raise BadInput(f"{place} must be a rule, such as {{type: int, range: [1, 9]}}")
    for name in rule.keys() - set(RULE_KEYS):
        raise BadInput.unknown(f"part of {place}", str(name), RULE_KEYS)
    match rule.get("range", [0, 0]), rule.get("choices", []):
        case [int() | float(), int() | float()], list():
            return
    raise BadInput(f"{place}: range takes the lowest and highest number, and choices a list")


def _converted(name: str, value: Any, kind: str) -> Any:
    required = str(kind).removesuffix(" | null")
    if required == "any" or (value is None and required != kind):
        return value
    if required.startswith("list[") and required.endswith("]"):
        if not isinstance(value, list):
            raise BadInput(f"{name}: {value!r} is not a list")
        return [_converted(name, each, required[5:-1]) for each in value]
    if required not in TYPES:
        raise BadInput.unknown(f"type of {name}", required, [*TYPES, "any"])
    if value is None or isinstance(value, list | dict):
        raise BadInput(f"{name}: {'null' if value is None else value} is not of type {required}")
    try:
        return TYPES[required]().validate_and_convert(value)
    except ValidationError:
        raise BadInput(f"{name}: {value!r} is not of type {required}") from None


def _check_value(name: str, value: Any, rule: Mapping[str, Any]) -> None:
    if "choices" in rule:
        for choice in value if isinstance(value, list) and value else [value]:
            if choice not in rule["choices"]:
                raise BadInput.unknown(name, str(choice), map(str, rule["choices"]))
    if "range" in rule and value is not None:
        if not isinstance(value, int | float):
            raise BadInput(f"{name}: {value!r} is not a number")
        check_range(f"{name}={value}", value, *rule["range"])


def _check_overridden(place: str, node: DictConfig, declared: DictConfig) -> None:
    """Refuse an override that changes a component in a way that its YAML file does not allow."""
    rules = declared.get("_schema_") or {}
    for name in node:
        # `in` would leave out the keys that have no value.
        if name not in [*declared, *rules]:
            raise unknown_key(f"{place}.{name!s}", [*declared, *rules])
        usual = declared.get(name)
        if isinstance(usual, DictConfig) and "_schema_" in usual:
            if not isinstance(node[name], DictConfig):
                raise BadInput(f"{place}.{name!s} has keys of its own; set those")
            _check_overridden(f"{place}.{name!s}", node[name], usual)
        elif name in rules or node[name] is None:
            continue
        elif (kind := _kind_of(usual)) and _kind_of(node[name]) != kind:
            raise BadInput(f"{place}.{name!s}: {node[name]!r} is not {kind}")


def _kind_of(value: Any) -> str | None:
    return {bool: "true or false", int: "a number", float: "a number"}.get(type(value))


def is_plugin(group: str, component: ComponentConfig) -> bool:
    """Tell whether it is a user's, so that its code is in the id."""
    key, targets = (group, component.name), targets_of(component.node())
    return not is_built_in(key) or key in plugins().by_key or not all(map(is_ours, targets))


def _check_reserved(key: Key, component: ComponentConfig, composed: Composed) -> None:
    """Refuse a key of ours that was set for a class with a parameter of that name."""
    group, given = key[0], composed.config[key[0]]
    if is_ours(component.target) and not is_given_class(component.target):
        return
    try:
        parameters = inspect.signature(locate(component.target)).parameters
    except (TypeError, ValueError):
        return
    reserved = {each.name for each in fields(yaml_schema(COMPONENTS[group]))} | {"name", "reads"}
    values = {name: given[name] for name in reserved & given.keys()}
    values = {name: v for name, v in values.items() if v != composed.declared[group].get(name)}
    if not is_given_class(component.target):
        written = plugins().component(key).written
        values = {name: written[name] for name in written.keys() & {*reserved, "model"}} | values
    takes_any = any(each.kind is each.VAR_KEYWORD for each in parameters.values())
    for name in sorted(values.keys() - component.arguments.keys()):
        value = values[name]
        differs = name in parameters and value != parameters[name].default
        if differs or (name == "name" and takes_any):
            raise BadInput(
                f"{group}.{name} is a key of peanobench's own, so {value!r} would never reach "
                f"{component.target.rpartition('.')[2]}; give the argument and its key another name"
            )


def _referenced(config: DictConfig) -> list[str]:
    """List the names inside the components' interpolations."""
    written: Any = {group: OmegaConf.to_container(config[group]) for group in COMPONENTS}
    texts = (str(value) for _, value in leaves(written))
    return [name for text in texts if "${" in text for name in re.findall(r"\w[\w.]*", text)]


def _describe_data(config: DictConfig, name: str) -> None:
    """Fill in the task's keys that are null. A version that is given must be the data's."""
    about = config.task
    task = build_task(component_config("task", name, _plain(about), check=False))
    version, last = vars(task)["version"], task.last_level
    if about.version is not None and str(about.version) != version:
        raise BadInput(f"task.version is {about.version}, but {about.path} has version {version}")
    about.version = version
    about.form = about.form or task.space.form
    about.horizon = about.horizon or last
    if config.depth >= last:
        raise BadInput(
            f"depth={config.depth} leaves no level to test, as {about.path} has no level "
            f"{config.depth + 1}; its last is {last}"
        )


def _describe_class(config: DictConfig, name: str) -> None:
    """A task that was given as a class has no YAML file to state its form and its last level."""
    task = build_task(component_config("task", name, _plain(config.task), check=False))
    if isinstance(getattr(task, "space", None), Space):
        config.task.form = task.space.form
        config.task.horizon = min(config.task.horizon, task.last_level)


def check_task(config: RunConfig) -> Task | None:
    """Build the task, which is cheap, and lets it refuse its options. None if it crashes."""
    try:
        task = build_task(config.task)
    except BadInput:
        raise
    except Exception:
        # Its jobs will store the crash, and the other tasks still run.
        return None
    name, declared = config.task.name, config.task.form
    if not (hasattr(task, "last_level") and isinstance(getattr(task, "space", None), Space)):
        raise BadInput(f"task {name} must subclass peanobench.Task, and set space to a Space")
    if task.space.form != declared:
        raise BadInput(f"task.form is {declared}, but {name} has form {task.space.form}")
    if config.horizon > task.last_level:
        raise BadInput(
            f"horizon={config.horizon} is past the limit of task {name}, {task.last_level:,}"
        )
    return task


def checked_seeds(given: list[Any]) -> list[int]:
    """List the distinct seeds among `given`, each of which is a seed or a list of them."""
    seeds = [s for item in given for s in (item if isinstance(item, list | tuple) else [item])]
    if not seeds:
        raise BadInput("no seeds: seed must be an integer, or a list with at least one")
    if len(seeds) > limits.MAX_SEEDS:
        raise BadInput(f"seed: more than the limit of {limits.MAX_SEEDS:,} seeds")
    for seed in seeds:
        if type(seed) is not int or not 0 <= seed <= limits.MAX_SEED:
            raise BadInput(f"seed must be an integer from 0 to 2**63 - 1, not {seed!r}")
    return list(dict.fromkeys(seeds))


def incompatibility(
    task: str, form: str, method: MethodConfig, model: ModelConfig, depth: int | None = None
) -> str | None:
    """Say why these cannot run on a task of this name and form, by their YAML files alone."""
    for group, name, forms in (
        ("method", method.name, method.forms),
        ("model", model.name, model.forms),
    ):
        if form not in forms:
            return (
                f"{group} {name} does not fit task {task}: it takes the forms "
                f"{', '.join(forms)}, and the task's is {form}"
            )
    families = [method.only_with[form]] if form in method.only_with else method.families
    if families is not None and model.family not in families:
        return (
            f"method {method.name} does not fit model {model.name}: it takes the families "
            f"{', '.join(families)}, and the model's is {model.family}"
        )
    if depth is not None and depth < method.min_depth:
        return (
            f"depth={depth} is too small for method {method.name}, "
            f"which needs at least {method.min_depth} levels"
        )
    return None


def incompatibility_in(config: RunConfig) -> str | None:
    """Say the same of a whole configuration, in which a size of 0 may leave out some levels."""
    task, method = config.task, config.method
    if reason := incompatibility(task.name, task.form, method, config.model, config.depth):
        return reason
    # With no levels at all, any method can guess.
    if 0 < len(config.examples_by_level()) < method.min_depth:
        return (
            f"sizes of 0 leave too few levels for method {method.name}, "
            f"which needs at least {method.min_depth}"
        )
    return None
