"""One configuration, composed and checked as far as that can be without training."""

from omegaconf import DictConfig

from peanobench.conf.schema import DESCRIPTORS
from peanobench.config.composer import Composer
from peanobench.config.data_files import describe_data
from peanobench.config.plugins.health import check_imports
from peanobench.config.settings import Settings, build_task, settings_of
from peanobench.config.validation import own_keys, validate
from peanobench.core.data import Space
from peanobench.core.errors import BadInput


def checked_config(
    composer: Composer, overrides: list[str]
) -> tuple[DictConfig, Settings, str | None]:
    """With the name of its experiment, if it has one."""
    config, choices = composer(overrides)
    describe_data(config)
    validate(config)
    settings = settings_of(config, choices)
    for group in DESCRIPTORS:
        check_imports((group, choices[group]), settings[group], own_keys(config[group]))
    return config, settings, choices.get("experiment")


def check_task(settings: Settings) -> None:
    """Building a task is cheap, and lets it refuse its options."""
    try:
        task = build_task(settings)
    except BadInput:
        raise
    except Exception:
        # Its jobs will store the crash, and the other tasks still run.
        return
    name, declared = settings["task"]["name"], settings["task"]["form"]
    if not (hasattr(task, "last_level") and isinstance(getattr(task, "space", None), Space)):
        raise BadInput(f"task {name} must subclass peanobench.Task, and set space to a Space")
    if task.space.form != declared:
        raise BadInput(f"task.form is {declared}, but {name} has form {task.space.form}")
    if (horizon := settings["horizon"]) > task.last_level:
        raise BadInput(f"horizon={horizon} is past the limit of task {name}, {task.last_level:,}")
