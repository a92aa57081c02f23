"""peanobench as a Hydra application: where it finds configs, and its errors in a line or two."""

import json
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import MISSING, field, fields, is_dataclass, make_dataclass
from pathlib import Path
from typing import Any, cast

from hydra.core.config_store import ConfigStore
from hydra.core.object_type import ObjectType
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.core.plugins import Plugins as HydraPlugins
from hydra.errors import HydraException, MissingConfigException, OverrideParseException
from hydra.plugins.config_source import ConfigResult, ConfigSource
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import ConfigAttributeError, ConfigKeyError, OmegaConfBaseException
from yaml import YAMLError

from peanobench.config import released
from peanobench.config.hydra_private import FileConfigSource, Hydra, load_file, new_application
from peanobench.config.plugins import (
    BUILT_IN,
    CONFIG_MODULE,
    GLOBAL_KEYS,
    Plugins,
    is_built_in,
    own_folders,
    plugins,
)
from peanobench.config.schema import (
    COMPONENTS,
    NODE_KEYS,
    BlockTrainConfig,
    RunConfig,
    TaskConfig,
    TrainConfig,
    Values,
)
from peanobench.errors import BadInput, raised_in

CONFIG_NAME = "config"
# The words that Hydra's grammar reads as something other than text, in any case.
KEYWORDS = "true", "false", "null", "inf", "nan"
Names = list[str]


def application(main_folder: Path | None = None) -> Hydra:
    """Make the Hydra application, with the plugins that are in view now.

    The files of `main_folder`, which is Hydra's `--config-path`, win over those of our `conf/`.
    """
    _register()
    # The folders are part of the path, which is how they reach a launcher's workers.
    first = [f"{ComponentSource.scheme()}://{os.pathsep.join(own_folders())}"]
    if main_folder is not None:
        first.append(f"{MainFolderSource.scheme()}://{main_folder}")
    # For the plugins' experiments and tuned defaults.
    others = [f"file://{folder}" for folder in plugins().folders]
    return new_application(f"pkg://{CONFIG_MODULE}", first, others)


class MainFolderSource(FileConfigSource):
    """Gives Hydra the files of `--config-path`, which may be a copy of a release's `conf/`."""

    @staticmethod
    def scheme() -> str:
        return "peano-main"

    def load_config(self, config_path: str) -> ConfigResult:
        file = super().load_config(config_path)
        if OmegaConf.select(file.config, "train._target_") in released.LEARNERS:
            del cast(DictConfig, file.config).train["_target_"]
        return file


class ComponentSource(ConfigSource):
    """Gives Hydra the components' files, and those of a user's that must win over built-in ones.

    To load a plugin that is broken, or whose name is taken twice, raises the error that says so.
    """

    @staticmethod
    def scheme() -> str:
        return "peano"

    def available(self) -> bool:
        return True

    def is_group(self, config_path: str) -> bool:
        return config_path in COMPONENTS

    def is_config(self, config_path: str) -> bool:
        group, name = _split(config_path)
        if group in COMPONENTS:
            return (group, name) in self._plugins.by_key or is_built_in((group, name))
        if group == "experiment":
            return self._plugins.folder_with(config_path) is not None
        if group == "schema":
            return name in released.SCHEMAS
        return group == GLOBAL_KEYS or (group == "tuned" and self._was_tuned_for_another(name))

    def list(self, config_path: str, results_filter: ObjectType | None) -> Names:
        own = (name for group, name in self._plugins.by_key if group == config_path)
        return [] if results_filter is ObjectType.GROUP else sorted(own)

    def load_config(self, config_path: str) -> ConfigResult:
        group, name = _split(config_path)
        config: Values = {}
        header: dict[str, str | None] = {"package": None}
        if group in COMPONENTS:
            file = self._plugins.component((group, name))
            config, header = file.config, dict(file.header)
        elif group == GLOBAL_KEYS:
            config = self._plugins.component(_split(name)).global_keys
        elif group == "schema":
            base, added = released.SCHEMAS[name]
            config = {"defaults": [f"/schema/{base}@_here_", "_self_"], **added} if base else added
        elif folder := self._plugins.folder_with(config_path):
            return load_file(folder, config_path)
        else:
            header["package"] = "_global_"
        return ConfigResult(self.provider, self.full_path(), OmegaConf.create(config), header)

    @property
    def _plugins(self) -> Plugins:
        return plugins(tuple(filter(None, self.path.split(os.pathsep))))

    def _was_tuned_for_another(self, cell: str) -> bool:
        """Tell whether we ship tuned defaults for a built-in that a plugin has replaced."""
        replacements = [
            plugin.package is not None or name not in released.TUNED[group]
            for group, name in zip(COMPONENTS, cell.split("/"), strict=False)
            for plugin in self._plugins.by_key.get((group, name), [])
        ]
        return any(replacements) and (BUILT_IN / "tuned" / f"{cell}.yaml").is_file()


def _split(config_path: str) -> tuple[str, str]:
    group, _, name = config_path.removesuffix(".yaml").partition("/")
    return group, name


def yaml_schema(config: type) -> type:
    """Give the dataclass that Hydra checks YAML against, which is made from the typed config."""
    if (name := f"{config.__name__}Schema") in globals():
        return cast(type, globals()[name])
    members: list[Any] = [("_target_", str, "???")] if config in COMPONENTS.values() else []
    for each in fields(config):
        if (kind := each.metadata.get("yaml", each.type)) is None:
            continue
        if isinstance(kind, type) and is_dataclass(kind):
            # A copy of an earlier release's config.yaml lacks the sections that came later.
            complete = all(part.default is not MISSING for part in fields(kind))
            default = field(default_factory=yaml_schema(kind)) if complete else "???"
            members.append((each.name, yaml_schema(kind), default))
        elif each.default_factory is not MISSING:
            members.append((each.name, kind, field(default_factory=dict)))
        else:
            members.append((each.name, kind, "???" if each.default is MISSING else each.default))
    # Hydra merges one schema over another only if it is a subclass.
    bases = (yaml_schema(TrainConfig),) if config is BlockTrainConfig else ()
    return _new_schema(name, members, bases)


def _new_schema(name: str, members: list[Any], bases: tuple[type, ...]) -> type:
    """It is put in this module, since launchers pickle it for their workers by its name."""
    schema = globals()[name] = make_dataclass(name, members, bases=bases)
    schema.__module__ = __name__
    return schema


_SCHEMAS = {
    name: yaml_schema(config)
    for name, config in {**COMPONENTS, "run": RunConfig, "train_blocks": BlockTrainConfig}.items()
}
# For a task whose data say what these three are. They are null until the data are read.
_FROM_DATA = [(name, Any, None) for name in ("version", "form", "horizon")]
FILES_SCHEMA = _new_schema("FilesSchema", _FROM_DATA, (yaml_schema(TaskConfig),))
_FILES_KEYS = {
    "path": None,
    "read_as": None,
    # The task must know which of its levels are trained on.
    "depth": "${depth}",
    "_schema_": {
        "path": {"type": "str | null", "id": False},
        "read_as": {"type": "str | null"},
        "depth": {"type": "int", "id": False},
    },
}


def _register() -> None:
    """Let YAML files name a schema in their defaults, as in `- /schema/task@_here_`."""
    HydraPlugins.instance().register(ComponentSource)
    HydraPlugins.instance().register(MainFolderSource)
    for name, schema in (_SCHEMAS | {"files": FILES_SCHEMA}).items():
        node = OmegaConf.structured(schema)
        if name in (*COMPONENTS, "files"):
            # A component's YAML adds keys of its own.
            OmegaConf.set_struct(node, False)
        if name == "files":
            node.merge_with(_FILES_KEYS)
        ConfigStore.instance().store(group="schema", name=name, node=node)


def to_override(value: Any) -> str:
    """Write `value` in Hydra's grammar for overrides, so that the config gets that very value."""
    if isinstance(value, list | tuple | range):
        return f"[{','.join(map(to_override, value))}]"
    if isinstance(value, Mapping):
        return "{" + ",".join(f"{key}:{to_override(value[key])}" for key in value) + "}"
    if isinstance(value, os.PathLike):
        value = os.fspath(value)
    if isinstance(value, str):
        return value if _is_bare(value) else _quoted(value)
    return json.dumps(value, default=lambda number: number.item()).replace("Infinity", "inf")


def _is_bare(text: str) -> bool:
    return text.isascii() and text.isidentifier() and text.lower() not in KEYWORDS


def _quoted(text: str) -> str:
    """To OmegaConf `${` begins an interpolation, unless an odd number of backslashes precede it."""
    literal = re.sub(r"(\\*)\$\{", r"\1\1\\${", text)
    if text == "???":
        # The mark of a missing value has no escape, but an interpolation can give it.
        literal = "${oc.select:_,'???'}"
    return QuotedString(literal, Quote.double).with_quotes()


@contextmanager
def config_errors_as_bad_input() -> Iterator[None]:
    try:
        yield
    except (HydraException, OmegaConfBaseException, YAMLError) as error:
        raise _explained(error) from error
    except ValueError as error:
        # Hydra refuses some flags and values with a plain ValueError.
        if raised_in(error) != "hydra":
            raise
        raise BadInput(first_line(error)) from error


def _explained(error: BaseException) -> BadInput:
    if isinstance(error, MissingConfigException) and error.options and error.missing_cfg_file:
        group, _, name = error.missing_cfg_file.partition("/")
        if group == "hydra":
            group, _, name = error.missing_cfg_file.rpartition("/")
        return BadInput.unknown(group, name, error.options)
    if isinstance(error, OverrideParseException):
        return BadInput(
            f"cannot read {error.override!r} as key=value: {first_line(error)}\n"
            "A value with unusual characters needs quotes that reach peano: \"key='value'\""
        )
    if twice := re.match(r"Multiple values for (\S+)\. ", str(error)):
        return BadInput(
            f"{twice[1]} has a value already: leave out the + before it, or write "
            f"'override {twice[1]}' in a defaults list"
        )
    cause = error
    while not isinstance(cause, OmegaConfBaseException) and cause.__cause__ is not None:
        cause = cause.__cause__
    if not isinstance(cause, OmegaConfBaseException):
        return BadInput(" ".join(str(error).split("\n\n")[0].split()))
    if isinstance(cause, ConfigAttributeError | ConfigKeyError) and cause.parent_node is not None:
        return unknown_key(str(cause.full_key), list(cause.parent_node))
    return BadInput(f"{cause.full_key or first_line(error)}: {first_line(cause)}")


def unknown_key(name: str, siblings: list[Any]) -> BadInput:
    prefix = name[: name.rfind(".") + 1]
    valid = (f"{prefix}{each}" for each in siblings if each not in NODE_KEYS)
    return BadInput.unknown("key", name, valid)


def first_line(error: BaseException) -> str:
    return str(error).partition("\n")[0]
