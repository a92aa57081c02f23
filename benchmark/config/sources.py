"""Hashes of source code. Files are found and read, but never imported."""

import ast
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from functools import cache
from importlib.machinery import PathFinder
from importlib.resources import files
from importlib.util import find_spec, resolve_name
from pathlib import Path

from peanobench.core.digest import digest

OURS = "peanobench"
LIBRARY_FOLDERS = ("site-packages", "dist-packages")


@cache
def own_source() -> str:
    packages = OURS, f"{OURS}.tasks", f"{OURS}.conf"
    paths = {path for each in packages for path in Path(str(files(each))).rglob("*.py")}
    # A clone has this folder inside the package, and a wheel beside it.
    return _hashed(path for path in paths if path.parents[1].name != "hydra_plugins")


def is_ours(target: str) -> bool:
    return _top(target) == OURS


def source_of(targets: Iterable[str]) -> str:
    """What each `_target_` is called and, for a user's, the code that it reaches."""
    return digest([[each.rpartition(".")[2], is_ours(each) or _reached(each)] for each in targets])


@cache
def _reached(target: str) -> str:
    """Imports are followed within the target's own package, and into other code of the user's."""
    paths: set[Path] = set()
    names = [target]
    while names:
        for path, package in _modules(name := names.pop()):
            if _top(name) != _top(target) and _is_library(path):
                break
            if path not in paths:
                paths.add(path)
                names += _imports(path, package)
    return _hashed(paths)


def _modules(dotted: str) -> Iterator[tuple[Path, str]]:
    """The files that importing a name would run, each with the package that it is in."""
    parts = dotted.split(".")
    if parts[0] in (*sys.stdlib_module_names, "", "__main__", OURS):
        return
    spec = find_spec(parts[0])
    for depth in range(1, len(parts) + 1):
        if spec is None:
            return
        folders = list(spec.submodule_search_locations or [])
        if spec.origin and Path(spec.origin).is_file():
            yield Path(spec.origin), ".".join(parts[: depth - (not folders)])
        spec = PathFinder.find_spec(parts[depth], folders) if depth < len(parts) else None


def _imports(path: Path, package: str) -> list[str]:
    names = []
    try:
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                names += [alias.name for alias in node.names]
            elif isinstance(node, ast.ImportFrom):
                module = resolve_name("." * node.level + (node.module or ""), package)
                names += [f"{module}.{alias.name}" for alias in node.names]
    except (SyntaxError, ValueError, ImportError):
        # A compiled module has none to read. A broken one is reported by the job that imports it.
        pass
    return names


def _is_library(path: Path) -> bool:
    in_python = path.is_relative_to(sysconfig.get_path("stdlib"))
    return in_python or any(folder in path.parts for folder in LIBRARY_FOLDERS)


def _hashed(paths: Iterable[Path]) -> str:
    """Neither where the files are nor how their lines end makes a difference."""
    texts = (path.read_bytes().replace(b"\r\n", b"\n") for path in paths)
    return digest(sorted(text.decode("latin-1") for text in texts))


def _top(name: str) -> str:
    return name.partition(".")[0]
