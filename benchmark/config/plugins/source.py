"""Plugins as a source of configs for Hydra."""

from hydra.core.config_search_path import ConfigSearchPath
from hydra.core.object_type import ObjectType
from hydra.core.plugins import Plugins as HydraPlugins
from hydra.plugins.config_source import ConfigResult, ConfigSource
from hydra.plugins.search_path_plugin import SearchPathPlugin
from omegaconf import OmegaConf

from peanobench.conf import schema
from peanobench.config.plugins.discovery import Key, plugins

PROVIDER = "plugins"
Names = list[str]


def register() -> None:
    """Call this before Hydra starts. Its launchers carry the result to their workers."""
    schema.register()
    HydraPlugins.instance().register(PluginSource)
    HydraPlugins.instance().register(PluginPath)


class PluginPath(SearchPathPlugin):
    def manipulate_search_path(self, search_path: ConfigSearchPath) -> None:
        # Other Hydra applications in this process are none of our business.
        if not any("peanobench.conf" in each.path for each in search_path.get_path()):
            return
        search_path.prepend(PROVIDER, f"{PluginSource.scheme()}://")
        # For their experiments and tuned defaults.
        for folder in plugins().folders:
            search_path.append(PROVIDER, f"file://{folder}")


class PluginSource(ConfigSource):
    """To load a plugin that is broken, or whose name is taken, raises the error that says so."""

    @staticmethod
    def scheme() -> str:
        return "peano"

    def available(self) -> bool:
        return True

    def is_group(self, config_path: str) -> bool:
        return config_path in schema.DESCRIPTORS

    def is_config(self, config_path: str) -> bool:
        return _key(config_path) in plugins().by_key

    def list(self, config_path: str, results_filter: ObjectType | None) -> Names:
        own = (name for group, name in plugins().by_key if group == config_path)
        return [] if results_filter is ObjectType.GROUP else sorted(own)

    def load_config(self, config_path: str) -> ConfigResult:
        manifest = plugins().manifest(_key(config_path))
        config = OmegaConf.create(manifest.config)
        return ConfigResult(self.provider, self.full_path(), config, dict(manifest.header))


def _key(config_path: str) -> Key:
    group, _, name = config_path.removesuffix(".yaml").partition("/")
    return group, name
