"""What every call from Python does first: turning its arguments into overrides and plugins."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from peanobench.config.catalogue import Catalogue
from peanobench.config.compose import config_errors_as_bad_input, to_override
from peanobench.config.describing import describe_class, remembering
from peanobench.config.objects import GivenClass, Objects, using_classes, using_objects
from peanobench.config.plugins import look_again, plugin_folders
from peanobench.config.schema import COMPONENTS, RunConfig, leaves
from peanobench.config.validation import check_task, checked_config
from peanobench.errors import BadInput
from peanobench.sweep.overrides import check_groups, expand, key_of

# A list of these is a sweep. For any other key it is the value.
SWEPT = (*COMPONENTS, "depth")
# What decides a task's sets and scores, or where they go.
TASK_KEYS = ("task", "depth", "horizon", "sizes", "eval", "store", "logger", "sweep")


@contextmanager
def same_environment() -> Iterator[None]:
    """Undo what torch, Lightning and W&B put in `os.environ` as they load and run."""
    before = dict(os.environ)
    try:
        yield
    finally:
        for name in os.environ.keys() - before.keys():
            del os.environ[name]
        os.environ.update({name: each for name, each in before.items() if os.getenv(name) != each})


@contextmanager
def call(
    overrides: Sequence[str],
    keys: Mapping[str, Any],
    config_dir: str | Path | None,
    objects: Objects | None = None,
) -> Iterator[list[str]]:
    """Yield the overrides of a call. Its plugins, classes and objects are in view in the block."""
    for each in overrides:
        if not isinstance(each, str):
            raise BadInput(f"an override is a string such as 'train.max_steps=500', not {each!r}")
    look_again()
    given: list[GivenClass] = []
    objects = objects or Objects()
    with same_environment(), plugin_folders([] if config_dir is None else [config_dir]):
        with config_errors_as_bad_input():
            lines = [*overrides, *(_override(key, value, given) for key, value in leaves(keys))]
        with using_classes(given), remembering(given, objects), using_objects(objects):
            yield lines


def _override(key: str, value: Any, given: list[GivenClass]) -> str:
    swept = key in SWEPT and isinstance(value, list | tuple | range)
    texts = []
    for each in value if swept else [value]:
        if key in COMPONENTS and isinstance(each, type):
            each = _name(describe_class(key, each), given)
        elif key in COMPONENTS and not isinstance(each, str):
            raise BadInput(
                f"{key} takes a name or a class, not an object of {type(each).__name__}; "
                f"give its arguments as overrides, such as '{key}.size=3'"
            )
        try:
            texts.append(to_override(each))
        except (TypeError, ValueError, AttributeError):
            hint = "; Lightning's loggers go in loggers=[...]" * (key == "logger")
            raise BadInput(f"{key}={each!r}: a config cannot hold this value{hint}") from None
    return f"{key}={','.join(texts)}"


def _name(described: GivenClass | str, given: list[GivenClass]) -> str:
    if isinstance(described, str):
        return described
    if any((each.group, each.name) == (described.group, described.name) for each in given):
        raise BadInput(f"two classes are called {described.name}; give each a name of its own")
    given.append(described)
    return described.name


def task_config(lines: list[str]) -> RunConfig:
    """Compose the config of a call that trains nothing. Its default depth is one the task has."""
    for line in lines:
        if (section := key_of(line).partition(".")[0]) not in TASK_KEYS:
            raise BadInput(f"{section} has no effect here; the keys are {', '.join(TASK_KEYS)}")
    with config_errors_as_bad_input():
        check_groups(lines)
        composer = Catalogue().composer
        if len(choices := expand(composer.loader, lines)[0]) > 1:
            raise BadInput("this takes one task and one depth, not a sweep")
        own = [*choices[0], "method=chance", "tuned=none"]
        horizon = checked_config(composer(["depth=1", *own])).horizon
        depth = min(composer(own).config.depth, horizon - 1)
        config = checked_config(composer([f"depth={depth}", *own]))
    check_task(config)
    return config
