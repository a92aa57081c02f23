"""Composing many configs of one application, several times faster than Hydra does one by one."""

from copy import deepcopy
from typing import NamedTuple, Self

from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.config_repository import CachingConfigRepository
from hydra._internal.defaults_list import create_defaults_list
from hydra.core.config_loader import ConfigLoader
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override
from hydra.plugins.config_source import ConfigResult
from omegaconf import DictConfig, OmegaConf

from peanobench.config.validation import check_own_keys


class Composed(NamedTuple):
    """A job's config, and the option that was taken from each group."""

    config: DictConfig
    choices: dict[str, str]


class Composer:
    """Each choice of groups is composed once, and the other overrides go on a copy of it."""

    def __init__(self, loader: ConfigLoader, master: DictConfig) -> None:
        assert isinstance(loader, ConfigLoaderImpl)
        self.loader, self._master, self._name = loader, master, master.hydra.job.config_name
        # Hydra's own overrides may add to its search path.
        own = list(master.hydra.overrides.hydra)
        _, searched = loader._parse_overrides_and_create_caching_repo(self._name, own)
        self._files = _ReadOnce(searched.delegate)
        self._by_groups: dict[tuple[object, ...], Composed] = {}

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
        declared = self._by_groups[key]
        composed = deepcopy(declared)
        OmegaConf.copy_cache(self._master, composed.config)
        self.loader._apply_overrides_to_config(values, composed.config)
        check_own_keys(composed.config, declared.config)
        return composed

    def _composed(self, groups: list[Override]) -> Composed:
        files = CachingConfigRepository(self._files)
        listed = create_defaults_list(
            files, self._name, groups, prepend_hydra=False, skip_missing=False
        )
        config = self.loader._compose_config_from_defaults_list(listed.defaults, files)
        OmegaConf.set_struct(config, True)
        choices = listed.overrides.known_choices.items()
        return Composed(config, {group: name for group, name in choices if name is not None})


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
