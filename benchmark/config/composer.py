"""Composing many configs of one application, several times faster than Hydra does one by one."""

from copy import copy, deepcopy
from typing import Any, Self

from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.config_repository import ConfigRepository
from hydra.core.config_loader import ConfigLoader
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.plugins.config_source import ConfigResult
from omegaconf import DictConfig, OmegaConf


class Composer:
    """Each choice of groups is composed once, and the other overrides go on a copy of it."""

    def __init__(self, loader: ConfigLoader, master: DictConfig) -> None:
        assert isinstance(loader, ConfigLoaderImpl)
        self.loader, self._master = copy(loader), master
        self.loader.repository = _ReadOnce(loader.config_search_path)
        self._by_choices: dict[tuple[str, ...], DictConfig] = {}

    def __call__(self, overrides: list[str]) -> DictConfig:
        choices, values = [], []
        for override in OverridesParser.create().parse_overrides(overrides):
            is_group = self.loader.repository.group_exists(override.key_or_group)
            if is_group and not isinstance(override.value(), dict):
                choices.append(str(override.input_line))
            else:
                values.append(override)
        if (key := tuple(choices)) not in self._by_choices:
            self._by_choices[key] = self.loader.load_sweep_config(self._master, choices)
        config = deepcopy(self._by_choices[key])
        OmegaConf.copy_cache(self._master, config)
        self.loader._apply_overrides_to_config(values, config)
        return config


class _ReadOnce(ConfigRepository):
    """For every config, Hydra copies its repository and parses each of the files again."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._read: dict[str, ConfigResult | None] = {}

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def load_config(self, config_path: str) -> ConfigResult | None:
        if config_path not in self._read:
            self._read[config_path] = super().load_config(config_path)
        return deepcopy(self._read[config_path])
