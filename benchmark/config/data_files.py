"""The keys of a task's config that come from its data."""

from omegaconf import DictConfig, OmegaConf

from peanobench.conf.schema import FilesConfig
from peanobench.config.settings import build_task, plain
from peanobench.core.errors import BadInput


def describe_data(config: DictConfig) -> None:
    """Fill in those that are null. A version that is given must be the data's."""
    if OmegaConf.get_type(config, "task") is not FilesConfig:
        return
    about = config.task
    task = build_task({"task": plain(about)})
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
