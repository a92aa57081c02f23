"""Finding components and reading their YAML files, and telling whether a plugin can be used.

A component is a YAML file that names a class. The built-in ones are in `conf/`. A plugin is one in
a user's folder or in an installed package, and takes the place of a built-in of its name.
"""

import inspect
import logging
import os
import re
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from functools import cache
from importlib.metadata import entry_points
from importlib.resources import files
from pathlib import Path
from typing import Any

import yaml
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from peanobench.config.build import locate
from peanobench.config.hydra_private import yaml_header
from peanobench.config.objects import given_classes
from peanobench.config.schema import COMPONENTS, NODE_KEYS, Values, has_target, targets_of
from peanobench.config.sources import (
    OURS,
    file_of,
    folder_of,
    forget_edited,
    is_ours,
    libraries_of,
    shadowed_module,
    static_fault,
    unload,
)
from peanobench.errors import BadInput, raised_in
from peanobench.io.files import read_text
from peanobench.limits import MAX_CONFIG_CHARACTERS

log = logging.getLogger(__name__)

CONFIG_MODULE = "peanobench.conf"
BUILT_IN = Path(str(files(CONFIG_MODULE)))
ENTRY_POINTS = "peanobench.plugins"
FOLDERS_VARIABLE = "PEANO_CONFIG_DIR"

GROUP_OF_KIND = {"task": "task", "model": "model", "method": "method", "successor": "method"}
KIND_LINE = re.compile(r"""^kind\s*:\s*["']?(\w+)""", re.M)
# The config group under which Hydra finds a file's `_global_` keys.
GLOBAL_KEYS = "global_keys"

# Code that needs no more than these imports in no time.
LIGHT = {"numpy", OURS, *(f"{OURS}.{part}" for part in ("automata", "data", "metrics", "tasks"))}

Key = tuple[str, str]
"""A config group and a name in it."""


class BrokenPlugin(BadInput):
    """A sweep goes on without it."""


@dataclass(frozen=True)
class ComponentFile:
    """A YAML file as Hydra is to compose it, and as it was `written`.

    `global_keys` are those that it sets elsewhere.
    """

    config: Values
    header: dict[str, str | None]
    global_keys: Values
    written: Values


def read_component(file: Path, group: str) -> ComponentFile:
    """Read a YAML file, and write out what `kind`, `model` and `_global_` are short for."""
    text = read_text(str(file), MAX_CONFIG_CHARACTERS)
    try:
        # OmegaConf reads 1e-3 as a number, and refuses a key that is there twice.
        written, header = OmegaConf.to_container(OmegaConf.create(text)), yaml_header(text)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise BadInput(f"{file}, line {line}: {error.problem}") from error
    except (yaml.YAMLError, OmegaConfBaseException, ValueError, AssertionError) as error:
        raise BadInput(f"{file}: {str(error).partition(chr(10))[0] or 'not YAML'}") from error
    if not isinstance(written, dict) or not written:
        raise BadInput(f"{file} has no keys")
    return _expanded({str(name): value for name, value in written.items()}, header, file, group)


def _expanded(
    config: Values, header: dict[str, str | None], file: Path, group: str
) -> ComponentFile:
    if "kind" not in (written := dict(config)):
        return ComponentFile(config, header, {}, written)

    kind, global_keys = str(config.pop("kind")), config.pop("_global_", {})
    if kind not in GROUP_OF_KIND:
        raise BadInput(f"{file}: {BadInput.unknown('kind', kind, GROUP_OF_KIND)}")
    if GROUP_OF_KIND[kind] != group:
        raise BadInput(f"{file}: a {kind} does not belong in the folder {group}")
    if "defaults" not in config and "_target_" not in config:
        raise BadInput(f"{file}: _target_ needs a value, such as my_file.MyClass")
    if not isinstance(defaults := config.get("defaults", []), list):
        raise BadInput(f"{file}: defaults must be a list")
    if not isinstance(global_keys, dict):
        raise BadInput(f"{file}: _global_ must have keys under it, such as train")
    overrides = [each for each in defaults if str(each).startswith("{'override ")]
    parents = [each for each in defaults if each not in overrides]
    parents = parents or [f"/kind/{kind}@_here_", "_self_"]
    if global_keys:
        parents.append(f"/{GLOBAL_KEYS}/{group}/{file.stem}@_global_")
    if model := config.pop("model", "lstm" if kind == "task" and "_target_" in config else None):
        overrides.append({"override /model@_global_.model": model})
    # So that a file in another package can extend this one.
    header["package"] = header["package"] or group
    return ComponentFile(config | {"defaults": parents + overrides}, header, global_keys, written)


def built_in_file(key: Key) -> Path:
    return BUILT_IN / key[0] / f"{key[1]}.yaml"


def is_built_in(key: Key) -> bool:
    return built_in_file(key).is_file()


@cache
def read_built_in(key: Key) -> ComponentFile:
    return read_component(built_in_file(key), key[0])


@dataclass(frozen=True)
class Plugin:
    """`package` is None in a user's own folder. If it could not be read, `fault` says why."""

    path: Path
    package: str | None
    file: ComponentFile | None = None
    fault: str | None = None

    def __str__(self) -> str:
        return str(self.path) if self.package is None else f"package {self.package} ({self.path})"


@dataclass
class Plugins:
    """All that were found. `warnings` are about folders and files that give no plugin at all."""

    folders: list[Path] = field(default_factory=list)
    by_key: dict[Key, list[Plugin]] = field(default_factory=lambda: defaultdict(list))
    warnings: list[str] = field(default_factory=list)

    def clash(self, key: Key) -> str | None:
        if len(rivals := list(map(str, self.by_key.get(key, [])))) < 2:
            return None
        return f"{' '.join(key)} is defined by both {' and '.join(rivals)}; rename or remove one"

    def component(self, key: Key) -> ComponentFile:
        """Give the plugin of this name, or else the built-in."""
        if key not in self.by_key:
            return read_built_in(key)
        if clash := self.clash(key):
            raise BadInput(clash)
        (plugin,) = self.by_key[key]
        if plugin.file is None:
            raise self.broken(key, str(plugin.fault))
        return plugin.file

    def folder_with(self, config_path: str) -> Path | None:
        """Find the first folder that has a config such as `experiment/quick`."""
        name = config_path.removesuffix(".yaml") + ".yaml"
        return next((folder for folder in self.folders if (folder / name).is_file()), None)

    def broken(self, key: Key, fault: str) -> BrokenPlugin:
        packages = [each.package for each in self.by_key.get(key, []) if each.package]
        origin = f", from package {packages[0]}," if packages else ""
        return BrokenPlugin(f"{' '.join(key)}{origin} is broken: {fault}")


# The user's folders that this process has put on Python's path.
_folders_on_path: set[Path] = set()
_added_folders: ContextVar[tuple[str, ...]] = ContextVar("plugin folders", default=())


@contextmanager
def plugin_folders(folders: Iterable[str | Path]) -> Iterator[None]:
    """Look for plugins in `folders` too, inside a `with` block."""
    paths = []
    for folder in folders:
        if not Path(folder).is_dir():
            raise BadInput(f"--config-dir {folder}: there is no such folder")
        if os.pathsep in (path := str(Path(folder).resolve())):
            raise BadInput(f"--config-dir {folder}: its path must not hold {os.pathsep!r}")
        paths.append(path)
    token = _added_folders.set((*paths, *_added_folders.get()))
    try:
        yield
    finally:
        _added_folders.reset(token)


def own_folders() -> tuple[str, ...]:
    """List the user's folders: those that were added, and those that the environment names."""
    named = filter(None, os.environ.get(FOLDERS_VARIABLE, "").split(os.pathsep))
    return tuple(dict.fromkeys([*_added_folders.get(), *map(os.path.abspath, named)]))


def plugins(folders: tuple[str, ...] | None = None) -> Plugins:
    """Give those of `folders`, by default the user's, and any classes that a caller has given."""
    found, given = find_plugins(own_folders() if folders is None else folders), {}
    for each in given_classes():
        path = Path(each.name)
        file = _expanded(dict(each.written), {"package": None}, path, each.group)
        given[each.group, each.name] = [Plugin(path, each.cls.__module__, file)]
    return replace(found, by_key=found.by_key | given) if given else found


def look_again() -> None:
    """Notice plugins that were added or edited since the last look."""
    find_plugins.cache_clear()
    forget_edited()


@cache
def find_plugins(folders: tuple[str, ...]) -> Plugins:
    """Find those in `folders` and in installed packages. None of their code runs here."""
    found, homes = Plugins(), dict[Path, str | None]()
    for folder in folders:
        if (path := Path(folder).resolve()).is_dir():
            homes[path] = None
        else:
            found.warnings.append(f"{FOLDERS_VARIABLE} names {folder}, which is no folder")
    for folder_path in homes:
        # At the end, where a user's file cannot shadow a library.
        places = map(str, filter(Path.is_dir, (folder_path / each for each in (*COMPONENTS, ""))))
        if new := [place for place in places if place not in sys.path]:
            sys.path += new
            _folders_on_path.update({folder_path} & set(map(Path, new)))
    for entry in entry_points(group=ENTRY_POINTS):
        package, module = entry.dist.name if entry.dist else entry.name, entry.value.split(":")[0]
        if (home := folder_of(module.strip())) is None:
            fault = f"its entry point names {entry.value}, which is no installed package"
        elif not any(_component_files(home)) and not (home / "experiment").is_dir():
            fault = f"{home} has no YAML file with a kind"
        else:
            homes.setdefault(home.resolve(), package)
            continue
        found.warnings.append(f"plugin {entry.name}, from package {package}, is broken: {fault}")
    for home, owner in homes.items():
        _add_folder(found, home, owner)
    found.by_key = dict(found.by_key)
    return found


def _add_folder(found: Plugins, folder: Path, package: str | None) -> None:
    found.folders.append(folder)
    for file, kind in _component_files(folder):
        if (group := GROUP_OF_KIND.get(kind)) is None:
            # Other programs' files have a kind too, but no _target_.
            if b"_target_" in file.read_bytes():
                kinds = ", ".join(GROUP_OF_KIND)
                found.warnings.append(f"{file} is left out: its kind is none of {kinds}")
            continue
        try:
            plugin = Plugin(file, package, read_component(file, group))
        except BadInput as error:
            plugin = Plugin(file, package, fault=" ".join(str(error).splitlines()))
        found.by_key[group, file.stem].append(plugin)
    for file in _yaml_files(folder / "experiment"):
        if is_built_in(("experiment", file.stem)):
            found.warnings.append(f"{file} takes the place of the built-in experiment {file.stem}")


def _component_files(folder: Path) -> Iterator[tuple[Path, str]]:
    """Yield each with its kind: that of its subfolder, or else the one that it states."""
    for group in COMPONENTS:
        yield from ((file, group) for file in _yaml_files(folder / group))
    for file in _yaml_files(folder):
        # By its text, so that a file with a slip in it is still known as a plugin.
        if os.access(file, os.R_OK) and (
            line := KIND_LINE.search(file.read_text("utf-8-sig", errors="replace"))
        ):
            yield file, line[1]


def _yaml_files(folder: Path) -> list[Path]:
    named = (each for each in folder.glob("[!.]*") if each.suffix in (".yaml", ".yml"))
    return sorted(filter(Path.is_file, named))


def warn_of_faults(in_use: Iterable[Key] = ()) -> set[Key]:
    """Warn of all that is wrong, and return the plugins that cannot be used.

    Those `in_use` will raise their own errors, so they get no warning.
    """
    found, unusable, quiet = plugins(), set(), set(in_use)
    warnings = list(found.warnings)
    for group, name in sorted(quiet - found.by_key.keys()):
        lost = group in COMPONENTS and not is_built_in((group, name)) and found.folder_with(name)
        if lost and (file := lost / f"{name}.yaml") not in dict(_component_files(lost)):
            raise BadInput(f"{file} needs the line 'kind: {group}'")
    for key, (plugin, *_) in found.by_key.items():
        if fault := found.clash(key) or _fault(key):
            unusable.add(key)
            warnings += [] if key in quiet else [fault]
        elif is_built_in(key):
            warnings.append(f"{plugin} takes the place of the built-in {' '.join(key)}")
    for warning in warnings:
        log.warning("warning: %s", warning)
    return unusable


def check_imports(key: Key, node: Mapping[str, Any]) -> None:
    """Import a component's classes. Its own must take the keys that no `_schema_` declares."""
    declared = {*NODE_KEYS, *node.get("_schema_", {})}
    keys = {name: None for name in node if name not in declared and not has_target(node[name])}
    _check_own_modules(key, targets_of(node))
    for target in targets_of(node):
        given = keys if target == node["_target_"] else {}
        # Ours are known to import, and most would load torch.
        if is_ours(target) and not given:
            continue
        imported = _imported(key, target)
        try:
            if given:
                inspect.signature(imported).bind_partial(**given)
        except TypeError as error:
            raise plugins().broken(key, f"{target} {error}, which its YAML has") from error
    # Its code may have added to Python's path.
    _check_own_modules(key, targets_of(node))


def _check_own_modules(key: Key, targets: list[str]) -> None:
    """Python has one module of each name. Refuse a plugin that would get another's for its own."""
    found = plugins()
    yamls = [each.path for each in found.by_key.get(key, []) if each.package is None]
    homes = [up for file in yamls for up in file.parents if up in (file.parent, *found.folders)]
    for target in (each for each in targets if homes and not is_ours(each)):
        while clash := shadowed_module(target, homes):
            own, other = clash
            left = [each for each in _folders_on_path if other.is_relative_to(each)]
            if not left or any(map(other.is_relative_to, found.folders)):
                raise BadInput(
                    f"{' '.join(key)} would run {other} in place of its own {own}, as Python has "
                    "one module of each name; rename one of them"
                )
            _leave(left[0])


def _leave(folder: Path) -> None:
    """Take a folder that only an earlier call used off Python's path, and unload its modules."""
    _folders_on_path.remove(folder)
    sys.path[:] = [place for place in sys.path if not Path(place).is_relative_to(folder)]
    loaded = filter(None, map(file_of, list(sys.modules.values())))
    unload([file for file in loaded if file.is_relative_to(folder)])
    find_plugins.cache_clear()


def _fault(key: Key) -> str | None:
    """Say why a plugin cannot be used. Code that would take long to import is only read."""
    try:
        for target in targets_of(plugins().component(key).config):
            if is_ours(target):
                continue
            if fault := static_fault(target):
                raise plugins().broken(key, fault)
            if libraries_of(target) <= LIGHT:
                _imported(key, target)
    except BrokenPlugin as error:
        return str(error)
    return None


def _imported(key: Key, target: str) -> Any:
    try:
        return locate(target)
    except (Exception, SystemExit) as error:
        if isinstance(error, SystemExit) and raised_in(error) == OURS:
            raise
        # Hydra wraps what went wrong.
        first = error.__cause__ or error
        cause = " ".join(f"{type(first).__name__}: {first}".split())
        module, _, name = target.rpartition(".")
        if (
            module in sys.modules
            and isinstance(first, ModuleNotFoundError)
            and first.name == target
        ):
            cause = f"{sys.modules[module].__file__} has no {name}"
        raise plugins().broken(key, f"cannot import {target}: {cause}") from error
