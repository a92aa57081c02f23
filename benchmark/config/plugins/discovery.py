"""Finding plugins. A plugin is a YAML file in a folder: an installed package, or a user's own.

No plugin's code runs here.
"""

import os
import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import entry_points
from importlib.resources import files
from pathlib import Path

from peanobench.conf.schema import DESCRIPTORS
from peanobench.config.plugins.manifest import GROUP_OF_KIND, Manifest, expanded, read_manifest
from peanobench.config.sources import folder_of
from peanobench.core.errors import BadInput

CONFIG_MODULE = "peanobench.conf"
ENTRY_POINTS = "peanobench.plugins"
# Workers inherit it, which is how they find the same folders.
FOLDERS_VARIABLE = "PEANO_CONFIG_DIR"
KIND_LINE = re.compile(r"""^kind\s*:\s*["']?(\w+)""", re.M)

Key = tuple[str, str]
"""A group and a name."""


class BrokenPlugin(BadInput):
    """A sweep goes on without it."""


@dataclass(frozen=True)
class Plugin:
    """`package` is None in a user's own folder. Without a `manifest`, there is a `fault`."""

    file: Path
    package: str | None
    manifest: Manifest | None = None
    fault: str | None = None

    def __str__(self) -> str:
        return str(self.file) if self.package is None else f"package {self.package} ({self.file})"


@dataclass
class Plugins:
    """`warnings` are about folders and files that give no plugin at all."""

    folders: list[Path] = field(default_factory=list)
    by_key: dict[Key, list[Plugin]] = field(default_factory=lambda: defaultdict(list))
    warnings: list[str] = field(default_factory=list)

    def clash(self, key: Key) -> str | None:
        """A user's own folder may replace a built-in, so that a new built-in breaks nobody."""
        rivals = list(map(str, own := self.by_key.get(key, [])))
        if is_built_in(key) and any(each.package for each in own):
            rivals.insert(0, "peanobench")
        if len(rivals) < 2:
            return None
        return f"{' '.join(key)} is defined by both {' and '.join(rivals)}; rename or remove one"

    def manifest(self, key: Key) -> Manifest:
        if clash := self.clash(key):
            raise BadInput(clash)
        (plugin,) = self.by_key[key]
        if plugin.manifest is None:
            raise broken(key, str(plugin.fault))
        return plugin.manifest


def plugins() -> Plugins:
    return _found(os.environ.get(FOLDERS_VARIABLE, ""))


def add_folder(folder: str | None) -> None:
    if folder is None:
        return
    if not Path(folder).is_dir():
        raise BadInput(f"--config-dir {folder}: there is no such folder")
    if os.pathsep in (path := str(Path(folder).resolve())):
        raise BadInput(f"--config-dir {folder}: its path must not hold {os.pathsep!r}")
    earlier = os.environ.get(FOLDERS_VARIABLE)
    os.environ[FOLDERS_VARIABLE] = f"{path}{os.pathsep}{earlier}" if earlier else path


def is_built_in(key: Key) -> bool:
    return (files(CONFIG_MODULE) / key[0] / f"{key[1]}.yaml").is_file()


def broken(key: Key, fault: str) -> BrokenPlugin:
    packages = [each.package for each in plugins().by_key.get(key, []) if each.package]
    origin = f", from package {packages[0]}," if packages else ""
    return BrokenPlugin(f"{' '.join(key)}{origin} is broken: {fault}")


@cache
def _found(variable: str) -> Plugins:
    found, homes = Plugins(), dict[Path, str | None]()
    for folder in filter(None, variable.split(os.pathsep)):
        if (path := Path(folder).resolve()).is_dir():
            homes[path] = None
        else:
            found.warnings.append(f"{FOLDERS_VARIABLE} names {folder}, which is no folder")
    for folder_path in homes:
        # At the end, where a user's file cannot shadow a library.
        places = map(str, filter(Path.is_dir, (folder_path / each for each in (*DESCRIPTORS, ""))))
        sys.path += [place for place in places if place not in sys.path]
    for entry in entry_points(group=ENTRY_POINTS):
        package, module = entry.dist.name if entry.dist else entry.name, entry.value.split(":")[0]
        if (home := folder_of(module.strip())) is None:
            fault = f"its entry point names {entry.value}, which is no installed package"
        elif not any(_files(home)) and not (home / "experiment").is_dir():
            fault = f"{home} has no YAML file with a kind"
        else:
            homes.setdefault(home.resolve(), package)
            continue
        found.warnings.append(f"plugin {entry.name}, from package {package}, is broken: {fault}")
    for home, owner in homes.items():
        _add(found, home, owner)
    found.by_key = dict(found.by_key)
    return found


def _add(found: Plugins, folder: Path, package: str | None) -> None:
    found.folders.append(folder)
    for file, kind in _files(folder):
        if (group := GROUP_OF_KIND.get(kind)) is None:
            # Other programs' files have a kind too, but no _target_.
            if b"_target_" in file.read_bytes():
                kinds = ", ".join(GROUP_OF_KIND)
                found.warnings.append(f"{file} is left out: its kind is none of {kinds}")
            continue
        try:
            plugin = Plugin(file, package, expanded(file, read_manifest(file), group))
        except BadInput as error:
            plugin = Plugin(file, package, fault=" ".join(str(error).splitlines()))
        found.by_key[group, file.stem].append(plugin)


def _files(folder: Path) -> Iterator[tuple[Path, str]]:
    """Each with its kind: that of its subfolder, or else the one that it states."""
    for group in DESCRIPTORS:
        yield from ((file, group) for file in _yaml_in(folder / group))
    for file in _yaml_in(folder):
        # By its text, so that a file with a slip in it is still known as a plugin.
        if os.access(file, os.R_OK) and (
            line := KIND_LINE.search(file.read_text("utf-8-sig", errors="replace"))
        ):
            yield file, line[1]


def _yaml_in(folder: Path) -> list[Path]:
    named = (each for each in folder.glob("[!.]*") if each.suffix in (".yaml", ".yml"))
    return sorted(filter(Path.is_file, named))
