"""The last steps before a configuration is planned, which may need its task or its classes.

`settled` adds what else its results depend on. `refusal` and `check_watchers` make sure that all
that was asked for will be honoured. Torch is imported only for a config that gives cause.
"""

import logging
import re
from dataclasses import replace

from peanobench.config.build import build, build_task
from peanobench.config.effects import is_among, lightning_module, overrides_hook, without_effect
from peanobench.config.fingerprint import words_in
from peanobench.config.hints import hints_needed, hints_taken
from peanobench.config.objects import given_objects
from peanobench.config.plugins import is_built_in
from peanobench.config.schema import RunConfig, id_values, targets_of
from peanobench.config.sources import source_of
from peanobench.data import AUTOREGRESSIVE, Space
from peanobench.errors import BadInput
from peanobench.evaluation.datasets import fitting_slots
from peanobench.reporting.loggers import LiveLogger
from peanobench.slots import slotted_space
from peanobench.sweep.recorder import build_logger
from peanobench.sweep.trial import trials_of
from peanobench.utils import digest

log = logging.getLogger(__name__)

# Release 0.1.0 trained a LightningModule in one long epoch, with no validation. Code without any
# of these words cannot tell the difference, and keeps its id.
NOTICES_EPOCHS = re.compile(r"sched|epoch|valid|callback|Plateau|LR$|batch_idx|max_steps|_batches")
LARGE_VOCABULARY = 1000


def settled(config: RunConfig) -> RunConfig:
    """Add the hints, the plugins' files, callbacks that were given as objects, and the slots."""
    config = replace(config, hints=hints_taken(config))
    callbacks = {**config.callbacks}
    sources = {group: trial.source for group, trial in trials_of(config).items()}
    for name, node in given_objects().nodes.items():
        if name in callbacks:
            raise BadInput(f"the callback {name} is given twice: as an object, and in the config")
        callbacks[name] = node
    own = [
        target if target.startswith("lightning.") else source_of([target])
        for name, node in callbacks.items()
        for target in targets_of(node)
        if not (is_built_in(("callbacks", name)) and target.startswith("lightning."))
    ]
    if own:
        sources["callbacks"] = digest(own)
    if (module := lightning_module(config)) and any(map(NOTICES_EPOCHS.search, words_in(module))):
        sources["trainer"] = "epochs"
    return _with_slots(replace(config, callbacks=callbacks, sources=sources))


def _with_slots(config: RunConfig) -> RunConfig:
    """Release 0.1.0 gave each set the slots that it needed. Where that differs, the id does too."""
    if config.task.form != "seq2seq":
        return config
    try:
        slots, is_new = fitting_slots(build_task(config.task), config)
    except BadInput:
        raise
    except Exception:
        # Its jobs will store the crash.
        return config
    found = replace(config.encoding, slots_per_symbol=slots.per_symbol, extra_slots=slots.extra)
    return replace(config, encoding=found) if is_new else config


def refusal(config: RunConfig, space: Space) -> str | None:
    """Say why the method or the model cannot do what the config asks, on a task of this space."""
    task, method, model = config.task.name, config.method, config.model.name
    if space.real and (method.needs_symbols or method.arguments.get("reads") == "automata"):
        return f"method {method.name} needs symbols, and task {task} has real-valued inputs"
    if config.encoding.embedding and (space.real or config.model.family == "blocks"):
        cause = f"task {task} has no symbols" if space.real else f"model {model} encodes its own"
        return f"encoding.embedding is for symbols, and {cause}"
    unused = without_effect(config)
    if lacking := [each for each in hints_needed(config) if each not in config.hints]:
        return f"model {model} needs the hint {lacking[0]}, and task {task} does not offer it"
    if config.callbacks and "train" in unused:
        return f"method {method.name} trains no network, so callbacks would never run"
    if module := lightning_module(config):
        if any(each.__module__.startswith("pytorch_lightning.") for each in module.__mro__):
            return f"{module.__name__} must take LightningModule from lightning.pytorch"
        asked = id_values(config.train).keys() & {"optimizer", "schedule", "warmup_steps"}
        if asked := {key for key in asked if f"train.{key}" in unused}:
            return (
                f"train.{min(asked)} cannot be honoured, as method {method.name} has its own "
                "configure_optimizers; remove that to use the train keys"
            )
    if space.form != "seq2seq" or config.encoding.decoding != AUTOREGRESSIVE:
        return None
    if space.labels is None:
        return f"autoregressive decoding feeds labels back, and those of task {task} are numerals"
    from peanobench.methods.loading import build_trainer
    from peanobench.training.checks import looks_ahead

    if "model" not in unused and looks_ahead(
        build_trainer(config, slotted_space(space, AUTOREGRESSIVE))
    ):
        return (
            f"model {model} looks ahead, so with autoregressive decoding it would read the answer "
            "in training; let it look ahead only to its `context`, or use encoding.decoding=slots"
        )
    return None


def check_watchers(config: RunConfig) -> None:
    """Refuse callbacks and curves that cannot work."""
    objects = given_objects()
    if config.unseen_curves and not (
        objects.loggers or isinstance(build_logger(config), LiveLogger)
    ):
        raise BadInput("unseen_curves needs a logger: set logger to wandb, csv or tensorboard")
    if not config.callbacks:
        return
    from peanobench.training.checks import check_callbacks

    callbacks = []
    for name, node in config.callbacks.items():
        try:
            given = objects.callbacks.get(name)
            callbacks.append(given.unused() if given else build(node))
        except Exception as error:
            raise BadInput(f"cannot make the callback {name}: {error}") from error
    module = lightning_module(config)
    check_callbacks(
        callbacks, words_in(module) | words_in(config.method.arguments) if module else ()
    )


def remarks(config: RunConfig, space: Space | None, overridden: list[str]) -> list[str]:
    """List what works, but perhaps not as the user expects."""
    found = [trial.warning for trial in trials_of(config).values() if trial.warning]
    if module := lightning_module(config):
        unused = without_effect(config)
        ignored = [key for key in overridden if is_among(key, unused)]
        found += [f"{key} has no effect on method {config.method.name}" for key in ignored]
        loaders = ("train_dataloader", "val_dataloader")
        found += [
            f"{module.__name__}.{hook} is not called, as the task gives the batches"
            for hook in loaders
            if overrides_hook(module, hook)
        ]
    if (
        space
        and len(space.symbols) > LARGE_VOCABULARY
        and not (config.encoding.embedding or space.real)
    ):
        found.append(
            f"task {config.task.name} has {len(space.symbols):,} symbols, each a one-hot vector; "
            "encoding.embedding=32 would take far less memory"
        )
    return found
