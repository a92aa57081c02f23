"""Which settings have no effect on a result. They stay in its id, and are not shown or searched."""

from collections.abc import Iterable, Mapping
from typing import Any

from peanobench.config.build import locate
from peanobench.config.objects import is_given_class
from peanobench.config.schema import RunConfig, Values, leaves, settable_values
from peanobench.config.sources import is_ours
from peanobench.method import Method

ALWAYS = "always"
# What a LightningModule with an optimiser of its own does not read.
OPTIMIZER_KEYS = (
    *("train.optimizer", "train.learning_rate", "train.weight_decay", "train.clip_norm"),
    *("train.schedule", "train.warmup_steps", "train.attempt_steps", "train.head_steps"),
)
# What goes with the keys of the model.
WITH_MODEL = "sources.model", "encoding.embedding"


def lightning_module(config: RunConfig) -> type | None:
    """Give the method's class if it is a LightningModule. Only a user's class is imported."""
    if is_ours(config.method.target) and not is_given_class(config.method.target):
        return None
    return cls if is_lightning_module(cls := locate(config.method.target)) else None


def is_lightning_module(cls: Any) -> bool:
    """Tell by the names of its bases, so as not to import Lightning. A `Method` does not count."""
    bases = {each.__name__ for each in getattr(cls, "__mro__", ())}
    return "LightningModule" in bases and not issubclass(cls, Method)


def overrides_hook(module: type, hook: str) -> bool:
    return not getattr(module, hook).__module__.startswith("lightning.")


def declared(rules: Mapping[str, Any], values: Values) -> list[str]:
    """List the names whose condition holds, among rules such as a method's `no_effect`."""
    flat = dict(leaves(values))
    return [
        key
        for key, when in rules.items()
        if when == ALWAYS or (isinstance(when, Mapping) and when.items() <= flat.items())
    ]


def without_effect(config: RunConfig) -> list[str]:
    """List the keys, and whole sections such as `train`, that are known to have none."""
    keys, module = (
        declared(config.method.no_effect, settable_values(config)),
        lightning_module(config),
    )
    if module is not None:
        keys += ["train.kernel", *(OPTIMIZER_KEYS * overrides_hook(module, "configure_optimizers"))]
    elif not config.callbacks:
        keys.append("train.epoch_steps")
    if config.task.form != "seq2seq":
        keys += ["encoding.decoding", "encoding.slots_per_symbol", "encoding.extra_slots"]
    return unless_referenced(keys, config)


def unless_referenced(keys: Iterable[str], config: RunConfig) -> list[str]:
    """A key has an effect after all if a component takes its value."""
    settings, kept = [key for key, _ in leaves(settable_values(config))], []
    for key in keys:
        within = [each for each in settings if is_among(each, [key])]
        unread = [each for each in within if not is_among(each, config.referenced)]
        kept += [key] if unread == within else unread
    return kept


def is_among(key: str, keys: Iterable[str]) -> bool:
    """Tell whether a dotted key is one of `keys`, or in one of their sections. A name never is."""
    if key == "model.name":
        return False
    owner = "model" if key in WITH_MODEL else None
    return any(each == owner or f"{key}.".startswith(f"{each}.") for each in keys)


def effective(values: Values, keys: Iterable[str], prefix: str = "") -> Values:
    """Copy a record's config without the settings that are among `keys`."""
    kept, keys = Values(), list(keys)
    for name, value in values.items():
        if not (isinstance(value, Mapping) and value):
            kept |= {} if is_among(prefix + name, keys) else {name: value}
        elif inner := effective(dict(value), keys, f"{prefix}{name}."):
            kept[name] = inner
    return kept
