"""All that peanobench takes from Hydra's private modules, which is why Hydra is held below 1.4."""

from argparse import ArgumentParser
from copy import deepcopy
from pathlib import Path
from typing import Any, NamedTuple, Self

from hydra import version
from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.config_repository import CachingConfigRepository
from hydra._internal.core_plugins.file_config_source import FileConfigSource as FileConfigSource
from hydra._internal.defaults_list import create_defaults_list
from hydra._internal.hydra import Hydra as Hydra
from hydra._internal.utils import _locate, create_config_search_path, get_args_parser
from hydra.core.config_loader import ConfigLoader
from hydra.core.config_search_path import SearchPathQuery
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override
from hydra.core.utils import JobReturn
from hydra.main import _get_rerun_conf
from hydra.plugins.config_source import ConfigResult, ConfigSource
from omegaconf import DictConfig, OmegaConf


def new_application(main: str, first: list[str], last: list[str]) -> Hydra:
    """Make a Hydra that is not the global one, so that it can run inside a user's own.

    It looks for configs in each of `first`, then in `main`, and then in each of `last`.
    """
    version.setbase("1.3")
    search_path = create_config_search_path(main)
    for path in reversed(first):
        search_path.prepend("peanobench", path)
    for path in last:
        search_path.prepend("plugins", path, anchor=SearchPathQuery(provider="schema"))
    return Hydra("peano", ConfigLoaderImpl(search_path))


def argument_parser() -> ArgumentParser:
    return get_args_parser()


def pickled_job(file: str, overrides: list[str]) -> DictConfig:
    """Load a job that Hydra's `PickleJobInfoCallback` saved, and make it the current one."""
    return _get_rerun_conf(file, overrides)


def import_object(path: str) -> Any:
    # The public `get_object` logs its error as well as raising it.
    return _locate(path)


def job_value(returned: JobReturn) -> Any:
    # The public property would print an error as well as raise it.
    return returned._return_value


def yaml_header(text: str) -> dict[str, str | None]:
    """Read what the comments at the top of a file tell Hydra, such as its package."""
    return ConfigSource._get_header_dict(text)


def load_file(folder: Path, config_path: str) -> ConfigResult:
    return FileConfigSource("plugins", f"file://{folder}").load_config(config_path)


class Composed(NamedTuple):
    """A job's config, the same before any value was overridden, and each group's option."""

    config: DictConfig
    declared: DictConfig
    choices: dict[str, str]


class Composer:
    """Composes many configs several times faster than Hydra does one by one.

    Each choice of groups is composed once, and the other overrides go on a copy of it. `master`
    is the config that Hydra composed for a sweep or, outside one, the name of the primary config.
    """

    def __init__(self, loader: ConfigLoader, master: DictConfig | str) -> None:
        assert isinstance(loader, ConfigLoaderImpl)
        if isinstance(master, str):
            hydra = {"job": {"config_name": master}, "overrides": {"hydra": []}}
            master = OmegaConf.create({"hydra": hydra})
        self.loader, self._master, self._name = loader, master, master.hydra.job.config_name
        # Hydra's own overrides may add to its search path.
        own = list(master.hydra.overrides.hydra)
        _, searched = loader._parse_overrides_and_create_caching_repo(self._name, own)
        self._files = _ReadOnce(searched.delegate)
        self._by_groups: dict[tuple[object, ...], tuple[DictConfig, dict[str, str]]] = {}

    def __call__(self, overrides: list[str]) -> Composed:
        groups, values = list[Override](), list[Override]()
        for override in OverridesParser.create().parse_overrides(overrides):
            is_group = self._files.group_exists(override.key_or_group)
            if is_group and not isinstance(override.value(), dict):
                groups.append(override)
            else:
                values.append(override)
        if (key := tuple(each.input_line for each in groups)) not in self._by_groups:
            self._by_groups[key] = self._composed(groups)
        declared, choices = self._by_groups[key]
        config = deepcopy(declared)
        OmegaConf.copy_cache(self._master, config)
        self.loader._apply_overrides_to_config(values, config)
        return Composed(config, declared, dict(choices))

    def _composed(self, groups: list[Override]) -> tuple[DictConfig, dict[str, str]]:
        files = CachingConfigRepository(self._files)
        listed = create_defaults_list(
            files, self._name, groups, prepend_hydra=False, skip_missing=False
        )
        config = self.loader._compose_config_from_defaults_list(listed.defaults, files)
        OmegaConf.set_struct(config, True)
        choices = listed.overrides.known_choices.items()
        return config, {group: name for group, name in choices if name is not None}


class _ReadOnce(CachingConfigRepository):
    """Hydra would copy and parse everything for each config, and most of that is its own part."""

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def load_config(self, config_path: str) -> ConfigResult | None:
        if (file := super().load_config(config_path)) is None:
            return None
        if isinstance(file.config, DictConfig) and "hydra" in file.config:
            del file.config["hydra"]
        file.defaults_list = [each for each in file.defaults_list or [] if not _is_hydras(each)]
        return deepcopy(file)


def _is_hydras(default: object) -> bool:
    """An entry of a defaults list names either a group or a file."""
    name: str = getattr(default, "group", None) or getattr(default, "path", "")
    return name.lstrip("/").startswith("hydra/")
