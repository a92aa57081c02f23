"""Which of a task's hints a model takes, by its YAML file and by what the task offers."""

from collections.abc import Mapping
from typing import Any

from peanobench.config.build import build_task, hint_of
from peanobench.config.effects import declared, without_effect
from peanobench.config.schema import RunConfig, settable_values
from peanobench.errors import BadInput


def hints_needed(config: RunConfig) -> list[str]:
    return _wanted(config, config.model.needs_hints)


def hints_taken(config: RunConfig) -> tuple[str, ...]:
    if not (wanted := {*_wanted(config, config.model.uses_hints), *hints_needed(config)}):
        return ()
    try:
        task = build_task(config.task)
    except BadInput:
        raise
    except Exception:
        # Its jobs will store the crash.
        return ()
    return tuple(name for name in sorted(wanted) if hint_of(task, name) is not None)


def _wanted(config: RunConfig, rules: Mapping[str, Any]) -> list[str]:
    """A method that has no use for the model takes none."""
    if not rules or "model" in without_effect(config):
        return []
    return declared(rules, settable_values(config))
