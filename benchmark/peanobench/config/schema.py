"""The typed, frozen config of a run. The YAML files in `conf/` have the values.

Each field declares, with `key`, its valid values and whether it enters a record's id. A field that
has a default stays out of the id for as long as it has that value. So to add a config key, give it
a default that keeps the old behaviour: old ids and tuned cells are then left alone.

The same holds for a component's own keys, which the `_schema_` of its YAML file declares.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import MISSING, dataclass, field, fields, is_dataclass, replace
from typing import Any, TypeVar

import numpy as np

from peanobench import limits
from peanobench.data import AUTOREGRESSIVE, FORMS, SLOTS
from peanobench.utils import digest

INVARIANCE, INDUCTIVE = "invariance", "inductive"
PARADIGMS = (INVARIANCE, "lifelong", "prospective", INDUCTIVE)
REFERENCE = "reference"
"""In place of a paradigm, for the rows that are never ranked."""

PLAIN, HINTED, TRANSDUCTIVE = TRACKS = "plain", "hinted", "transductive"
"""What a method may use besides its training data. Each track is ranked by itself."""

KERNEL_VERSION = 2
"""It rises when the kernel takes on more, or rounds in another way. Each record has its own."""

Values = dict[str, Any]
"""A config, or part of one, as nested JSON values."""

Config = TypeVar("Config")

NODE_KEYS = frozenset({"_target_", "_schema_"})
"""The keys of a component that are not arguments of its class."""

INHERITED = "inherited"
"""Marks the rule of a key that a plugin's class has only from the built-in file that it extends."""


def key(default: Any = MISSING, **rule: Any) -> Any:
    """Declare a field.

    Args:
        default: While the field has this value, it is left out of the id.
        rule: Any of these. The first three can also be written in a `_schema_`.

            - `range`: the lowest and the highest valid number.
            - `choices`: the valid values.
            - `id=False`: no result depends on it, so it never enters the id.
            - `tuning=False`: to change it does not undo what `peano tune` chose.
            - `yaml`: the type that the YAML file must give, or None if that has no such key.
            - `nodes=True`: it holds components by name, each with a `_schema_` of its own.
    """
    if isinstance(default, dict):
        return field(default_factory=dict, metadata=rule)
    return field(default=default, metadata=rule)


@dataclass(frozen=True, kw_only=True)
class ComponentConfig:
    """A task, method or model. `arguments` are its own keys, which go to the class `target`."""

    name: str = key(yaml=None)
    target: str = key(id=False, yaml=None)
    arguments: Mapping[str, Any] = key({}, id=False, yaml=None)
    schema: Mapping[str, Any] = key({}, id=False, yaml=None)
    description: str = key("", id=False)

    def node(self) -> Values:
        """Give the class and its keys, in the form that a nested component has."""
        return {"_target_": self.target, "_schema_": self.schema, **self.arguments}


@dataclass(frozen=True, kw_only=True)
class TaskConfig(ComponentConfig):
    """A task that reads its data from files has a hash of the data as its `version`."""

    version: int | str = key(yaml=int)
    form: str = key(choices=FORMS)
    horizon: int = key(range=(2, limits.MAX_HORIZON), id=False)
    examples: int = key(range=(2, limits.MAX_EXAMPLES))
    test_examples: int = key(range=(2, limits.MAX_EXAMPLES), tuning=False)
    # A name that related tasks share. A task that gives none is a group by itself.
    group: str = key("", id=False, yaml=Any)
    # The share of training labels that are made wrong.
    label_noise: float = key(0.0, range=(0, 1), yaml=Any)

    @property
    def data_path(self) -> str | None:
        return self.arguments.get("path") if isinstance(self.version, str) else None


@dataclass(frozen=True, kw_only=True)
class ModelConfig(ComponentConfig):
    # For the leaderboard: what is built in, beyond what any network has.
    priors: str = key("", id=False)
    family: str = key()
    forms: Sequence[str] = key(id=False, yaml=list[str])
    # For peano tune: the values to try, under the dotted name of each key.
    search: Mapping[str, Any] = key({}, id=False, yaml=dict[str, Any])
    # The hints that it takes where a task offers them, and those that it cannot do without. Each
    # holds "always", or while other keys have certain values.
    uses_hints: Mapping[str, Any] = key({}, id=False, yaml=dict[str, Any])
    needs_hints: Mapping[str, Any] = key({}, id=False, yaml=dict[str, Any])


@dataclass(frozen=True, kw_only=True)
class MethodConfig(ComponentConfig):
    # For the leaderboard: whether its answers use the test level, and what is built in.
    told_level: bool | None = key(None, id=False)
    priors: str = key("", id=False)
    paradigm: str = key(choices=(*PARADIGMS, REFERENCE))
    forms: Sequence[str] = key(id=False, yaml=list[str])
    # None fits every family of models.
    families: Sequence[str] | None = key(None, id=False, yaml=list[str] | None)
    # For a form, the one family that it takes then.
    only_with: Mapping[str, str] = key({}, id=False, yaml=dict[str, str])
    min_depth: int = key(range=(1, limits.MAX_DEPTH), id=False)
    # As a model's, and goes over it. A key with null is left out of the search.
    search: Mapping[str, Any] = key({}, id=False, yaml=dict[str, Any])
    # Keys and sections that change nothing: "always", or while other keys have certain values.
    no_effect: Mapping[str, Any] = key({}, id=False, yaml=dict[str, Any])
    uses_unlabelled: bool = key(False)
    # Whether it cannot take real-valued inputs.
    needs_symbols: bool = key(False, id=False)

    @property
    def is_ranked(self) -> bool:
        return self.paradigm != REFERENCE


@dataclass(frozen=True, kw_only=True)
class TrainConfig:
    """How base models are trained: the config keys under `train`."""

    batch_size: int = key(range=(1, limits.MAX_BATCH))
    learning_rate: float = key(range=(0, 1000))
    weight_decay: float = key(range=(0, 1000))
    max_steps: int = key(range=(1, limits.MAX_STEPS))
    early_stop: bool = key()
    accelerator: str = key("cpu", choices=("cpu", "gpu", "auto", "cuda", "mps"), tuning=False)
    kernel: bool = key(True, tuning=False)
    vmap: bool = key(True, tuning=False)
    clip_norm: float = key(range=(1e-9, 1e9))
    optimizer: str = key("adamw", choices=("adamw", "adam", "sgd"))
    schedule: str = key("constant", choices=("constant", "cosine", "linear"))
    warmup_steps: int = key(0, range=(0, limits.MAX_STEPS))
    restarts: int = key(1, range=(1, limits.MAX_RESTARTS))
    epoch_steps: int | None = key(None, range=(1, limits.MAX_STEPS))


@dataclass(frozen=True, kw_only=True)
class BlockTrainConfig(TrainConfig):
    """The family `blocks` spends its steps in short tries, and has two more keys for that."""

    attempt_steps: int = key(range=(1, limits.MAX_STEPS))
    head_steps: int = key(range=(0, limits.MAX_STEPS))


@dataclass(frozen=True, kw_only=True)
class EncodingConfig:
    """How a task's symbols and answers are put to a network."""

    embedding: int | None = key(None, range=(1, limits.MAX_HIDDEN))
    decoding: str = key(SLOTS, choices=(SLOTS, AUTOREGRESSIVE))
    slots_per_symbol: int | None = key(None, range=(1, limits.MAX_INPUT_SYMBOLS), tuning=False)
    extra_slots: int | None = key(None, range=(0, limits.MAX_INPUT_SYMBOLS), tuning=False)


@dataclass(frozen=True, kw_only=True)
class EvalConfig:
    decay: float = key(range=(0, 1))
    reach_threshold: float = key(range=(1e-9, 1))
    exact_level: int = key(range=(1, limits.MAX_LEVEL))
    # How many of the levels above the depth are tested, if not all.
    unseen_levels: int | None = key(None, range=(2, limits.MAX_TESTED_LEVELS))


@dataclass(frozen=True, kw_only=True)
class SizesConfig:
    """Fewer training examples: at the level `depth`, and at each level below it."""

    target: int | None = key(range=(0, limits.MAX_EXAMPLES))
    source: int | None = key(range=(0, limits.MAX_EXAMPLES))


ALL_EXAMPLES = SizesConfig(target=None, source=None)


@dataclass(frozen=True, kw_only=True)
class TuneConfig:
    trials: int = key(range=(1, limits.MAX_TRIALS))
    save: str | None = key()


@dataclass(frozen=True, kw_only=True)
class RunConfig:
    """One configuration. Each of its seeds gets a record."""

    task: TaskConfig = key(yaml=Any)
    method: MethodConfig = key(yaml=Any)
    model: ModelConfig = key(yaml=Any)
    depth: int = key(range=(1, limits.MAX_DEPTH))
    horizon: int = key(range=(2, limits.MAX_HORIZON), yaml=int | None)
    # An integer or a list of them, which OmegaConf has no type for.
    seed: int | Sequence[int] = key(id=False, yaml=Any)
    train: TrainConfig = key()
    eval: EvalConfig = key()
    sizes: SizesConfig = key(ALL_EXAMPLES)
    encoding: EncodingConfig = key(EncodingConfig())
    callbacks: Mapping[str, Any] = key({}, nodes=True, yaml=dict[str, Any])
    # A hash of the code of each component that is a user's.
    sources: Mapping[str, str] = key({}, yaml=None)
    # The task's hints that the model takes.
    hints: Sequence[str] = key((), yaml=None)
    # The keys whose values the components take, as in `rate: ${train.learning_rate}`.
    referenced: Sequence[str] = key((), id=False, yaml=None)
    tune: TuneConfig = key(id=False)
    tuned_by: str | None = key(id=False)
    logger: Mapping[str, Any] = key(id=False, yaml=Any)
    unseen_curves: Sequence[int] = key((), id=False, yaml=list[int])
    store: str = key(id=False)
    sweep: str | None = key(id=False)
    checkpoint_seconds: float = key(range=(0, 1e9), id=False)
    rerun: bool = key(id=False)
    dry_run: bool = key(id=False)

    @property
    def components(self) -> dict[str, ComponentConfig]:
        return {group: getattr(self, group) for group in COMPONENTS}

    @property
    def track(self) -> str:
        return track_of(self.hints, self.method.uses_unlabelled)

    @property
    def has_sizes(self) -> bool:
        return self.sizes != ALL_EXAMPLES

    @property
    def tested_levels(self) -> list[int]:
        return levels_to_test(self.depth, self.horizon, self.eval.unseen_levels)

    def examples_by_level(self) -> dict[int, int]:
        return examples_by_level(self.depth, self.task.examples, **vars(self.sizes))

    def identity(self, seed: int) -> Values:
        """Give all that a result depends on. This is the record's `config`."""
        return {**id_values(self), "seed": seed}

    def record_id(self, seed: int) -> str:
        return digest(self.identity(seed))

    @property
    def search_depth(self) -> int:
        """The highest level that `peano tune` saw in choosing these values, or 0 if it did not."""
        found = re.match(r"depth([0-9]{1,9})-", self.tuned_by or "")
        return int(found[1]) if found else 0

    def tuning_stamp(self, depth: int) -> str:
        """Make the `tuned_by` that says that a search at `depth` chose these values.

        It hashes all that the search chose or held fixed, so it stops matching if any is changed.
        """
        parts = self.task, self.method, self.model, self.train
        values = [_values(part, "tuning") for part in parts]
        # These came later, so they count only where they are used.
        values += filter(None, [_values(self.encoding, "tuning"), id_values(self).get("callbacks")])
        return f"depth{depth}-{digest(values)}"

    @property
    def is_tuned(self) -> bool:
        return self.tuned_by == self.tuning_stamp(self.search_depth) and not self.has_sizes


COMPONENTS: dict[str, type[ComponentConfig]] = {
    "task": TaskConfig,
    "method": MethodConfig,
    "model": ModelConfig,
}


def track_of(hints: Sequence[str], uses_unlabelled: bool) -> str:
    return HINTED if hints else TRANSDUCTIVE if uses_unlabelled else PLAIN


def examples_by_level(
    depth: int, examples: int, target: int | None = None, source: int | None = None
) -> dict[int, int]:
    """Count the examples that a method is given of each level that it sees at all."""
    sizes = dict.fromkeys(range(1, depth), source) | {depth: target}
    return {level: size or examples for level, size in sizes.items() if size != 0}


def levels_to_test(depth: int, horizon: int, unseen: int | None = None) -> list[int]:
    """List the training levels, and `unseen` more that are spread geometrically to the horizon.

    By default that is all of them. If they are too many, only the nearer half are consecutive.
    """
    if horizon - depth <= (unseen or limits.MAX_TESTED_LEVELS):
        return list(range(1, horizon + 1))
    if unseen is not None:
        levels = list(range(1, depth + 1))
        for spaced in np.geomspace(depth + 1, horizon, unseen).tolist():
            levels.append(max(round(spaced), levels[-1] + 1))
        return levels
    near = depth + (half := limits.MAX_TESTED_LEVELS // 2)
    far = np.geomspace(near + 1, horizon, half).round().astype(int)
    return sorted({*range(1, near + 1), *far.tolist()})


def id_values(config: object) -> Values:
    """Give the part of a config that enters the id."""
    return _values(config, "id")


def settable_values(config: object) -> Values:
    """Give the same, and also the keys that are left out of it for having their default."""
    return _values(config, "settable")


def _values(config: Any, purpose: str) -> Values:
    values = {}
    for each in fields(config):
        value, rule = getattr(config, each.name), dict(each.metadata)
        if each.default is not MISSING or each.default_factory is not MISSING:
            rule["default"] = {} if each.default is MISSING else each.default
        if rule.get("nodes") and value:
            own = {name: _own_values(node, purpose) for name, node in value.items()}
            values[each.name] = {"names": list(own)} | {k: v for k, v in own.items() if v}
        elif _counts(value, rule, purpose):
            values[each.name] = _values(value, purpose) if is_dataclass(value) else _copy(value)
    if isinstance(config, ComponentConfig):
        values |= _own_values(config.node(), purpose)
    return values


def _own_values(node: Mapping[str, Any], purpose: str) -> Values:
    rules = node.get("_schema_", {})
    return {
        name: _own_values(value, purpose) if isinstance(value, Mapping) else value
        for name, value in node.items()
        if name not in NODE_KEYS and _counts(value, rules.get(name, {}), purpose)
    }


def _counts(value: Any, rule: Mapping[str, Any], purpose: str) -> bool:
    if rule.get("id") is False or rule.get(purpose) is False:
        return False
    return purpose == "settable" or "default" not in rule or value != rule["default"]


def _copy(value: Any) -> Any:
    return dict(value) if isinstance(value, Mapping) else value


def with_id_values(config: Config, stored: Values) -> Config:
    """Give `config` the values of a record's `config`. Classes are never taken from a record."""
    changes: Values = {}
    untyped: Any = config
    for each in fields(untyped):
        if each.metadata.get("id") is False or each.metadata.get("nodes"):
            continue
        if each.name not in stored:
            changes |= {} if each.default is MISSING else {each.name: each.default}
        elif is_dataclass(value := getattr(config, each.name)):
            changes[each.name] = with_id_values(value, stored[each.name])
        else:
            changes[each.name] = stored[each.name]
    if isinstance(config, ComponentConfig):
        node = _with_own_values(config.node(), stored)
        changes["arguments"] = {name: node[name] for name in config.arguments}
    changed: Config = replace(untyped, **changes)
    return changed


def _with_own_values(node: Mapping[str, Any], stored: Values) -> Values:
    merged, rules = dict(node), node.get("_schema_", {})
    for name in node.keys() - NODE_KEYS:
        value = stored.get(name, rules.get(name, {}).get("default", node[name]))
        if isinstance(node[name], Mapping) and isinstance(value, Mapping):
            value = _with_own_values(node[name], dict(value))
        merged[name] = node[name] if has_target(value) and not has_target(node[name]) else value
    return merged


def has_target(value: Any) -> bool:
    """Tell whether a key's value is itself a component, which names a class."""
    return isinstance(value, Mapping) and "_target_" in value


def leaves(values: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Yield every value of nested dicts, under its dotted key."""
    for name, value in values.items():
        if isinstance(value, Mapping):
            yield from leaves(value, f"{prefix}{name}.")
        else:
            yield f"{prefix}{name}", value


def targets_of(node: Mapping[str, Any]) -> list[str]:
    """List the classes that a component names, its own first."""
    found = {name: value for name, value in leaves(node) if name.endswith("_target_")}
    return [str(found[name]) for name in sorted(found)]
