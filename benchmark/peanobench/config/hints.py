"""Which of a task's hints a model takes, by its YAML file and by what the task offers."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from peanobench.config.build import build_task
from peanobench.config.effects import declared, without_effect
from peanobench.config.schema import RunConfig, settable_values
from peanobench.config.validation import check_task
from peanobench.errors import BadInput
from peanobench.task import Task


def hints_needed(config: RunConfig) -> list[str]:
    return _wanted(config, config.model.needs_hints)


def hints_taken(config: RunConfig) -> tuple[str, ...]:
    if not (wanted := {*_wanted(config, config.model.uses_hints), *hints_needed(config)}):
        return ()
    # The jobs of a task that cannot be built will store its crash.
    task = check_task(config)
    return () if task is None else tuple(_offered(task, sorted(wanted)))


def hint_functions(config: RunConfig) -> dict[str, Callable[[Any], Any]]:
    """Give the task's function for each hint that the config takes."""
    found = _offered(build_task(config.task), config.hints) if config.hints else {}
    if lost := [name for name in config.hints if name not in found]:
        raise BadInput(f"task {config.task.name} no longer offers the hint {lost[0]}")
    return found


def _offered(task: Task, names: Iterable[str]) -> dict[str, Callable[[Any], Any]]:
    found = {name: getattr(task, f"hint_{name}", None) for name in names}
    return {name: hint for name, hint in found.items() if hint is not None}


def _wanted(config: RunConfig, rules: Mapping[str, Any]) -> list[str]:
    """A method that has no use for the model takes none."""
    if not rules or "model" in without_effect(config):
        return []
    return declared(rules, settable_values(config))
