"""Hashes and imports of source code. Files are found and read, but never imported."""

import ast
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from importlib import invalidate_caches
from importlib.machinery import ModuleSpec, PathFinder
from importlib.resources import files
from importlib.util import find_spec, resolve_name
from pathlib import Path
from typing import NamedTuple

import peanobench
from peanobench.config.released import released_name
from peanobench.utils import digest

OURS = "peanobench"
LIBRARY_FOLDERS = ("site-packages", "dist-packages")

# For each target, its files and their hash.
_hashes: dict[str, tuple[set[Path], str]] = {}
_edits: list[Path] = []


@cache
def own_source() -> str:
    """Hash the code of peanobench itself."""
    packages = OURS, f"{OURS}.tasks", f"{OURS}.conf"
    paths = {path.resolve() for each in packages for path in Path(str(files(each))).rglob("*.py")}
    return _hashed(paths)


def is_ours(target: str) -> bool:
    return _top(target) == OURS


def source_of(targets: Iterable[str]) -> str:
    """Hash what each `_target_` is called and, for a user's, the code that it imports."""
    return digest([[released_name(each), is_ours(each) or _reached(each)] for each in targets])


def forget_edited() -> None:
    """Unload the user's modules whose files have changed since they were hashed.

    A process that lives on, such as a notebook's, then runs the code that its ids describe.
    """
    edited = {
        path
        for paths, hashed in _hashes.values()
        if not all(map(Path.is_file, paths)) or _hashed(paths) != hashed
        for path in paths
    }
    for name, module in list(sys.modules.items()) if edited else ():
        if Path(str(getattr(module, "__dict__", {}).get("__file__"))) in edited:
            del sys.modules[name]
            # Python trusts its compiled copy if the size and the second of the edit are the same.
            with suppress(OSError):
                Path(str(vars(module).get("__cached__"))).unlink()
    for target in [target for target, (paths, _) in _hashes.items() if not paths or paths & edited]:
        del _hashes[target]
    _reach.cache_clear()
    invalidate_caches()
    _edits.extend(edited)


def edits() -> int:
    """Count the edits that `forget_edited` has found so far."""
    return len(_edits)


def folder_of(package: str) -> Path | None:
    specs = list(_specs(package))
    folders = specs[-1].submodule_search_locations if len(specs) > package.count(".") else None
    return Path(next(iter(folders))) if folders else None


def libraries_of(target: str) -> set[str]:
    """List the libraries, and the parts of peanobench, that the target's code imports."""
    return _reach(target).libraries


def static_fault(target: str) -> str | None:
    """Read the target's code without running it, and say what would stop its import."""
    own = [path for path, _ in _modules(target)]
    if not own:
        cause = "Python's own" if _top(target) in sys.stdlib_module_names else "not to be found"
        return f"the module of {target} is {cause}"
    for path in sorted(_reach(target).paths):
        if path.suffix != ".py":
            continue
        try:
            statements = ast.parse(path.read_bytes()).body
        except (SyntaxError, ValueError) as error:
            return f"{path}, line {getattr(error, 'lineno', 1)}: {getattr(error, 'msg', error)}"
        # Only these are sure to run.
        for node in statements if path in own else []:
            if isinstance(node, ast.Raise):
                return f"{path}, line {node.lineno}: {ast.unparse(node)}"
            for name in _named(node, _top(target)):
                if _top(name) not in sys.modules and find_spec(_top(name)) is None:
                    return f"{path}, line {node.lineno}: no module named {_top(name)!r}"
    return None


class Reach(NamedTuple):
    paths: set[Path]
    libraries: set[str]


def _reached(target: str) -> str:
    if target not in _hashes:
        paths = _reach(target).paths
        _hashes[target] = paths, _hashed(paths)
    return _hashes[target][1]


@cache
def _reach(target: str) -> Reach:
    """Find the files and libraries that the target imports, directly or through others.

    Imports are followed within the target's own package, and into other code of the user's.
    """
    reach, names = Reach(set(), set()), [target]
    while names:
        if _top(name := names.pop()) == OURS:
            reach.libraries.add(_our_part(name))
        for path, package in _modules(name):
            if _top(name) != _top(target) and is_library(path):
                reach.libraries.add(_top(name))
                break
            if path not in reach.paths:
                reach.paths.add(path)
                names += _imports(path, package)
    return reach


def _our_part(name: str) -> str:
    """Name the subpackage that importing `name` loads, or peanobench if it loads no more."""
    _, *rest = name.split(".")
    if len(rest) == 1 and (rest[0] in peanobench.__all__):
        rest = [peanobench.LAZY[rest[0]]] if rest[0] in peanobench.LAZY else []
    return ".".join([OURS, *rest[:1]])


def _modules(dotted: str) -> Iterator[tuple[Path, str]]:
    """Yield the files that importing a name would run, each with the package that it is in."""
    parts = dotted.split(".")
    for depth, spec in enumerate(_specs(dotted), start=1):
        if spec.origin and Path(spec.origin).is_file():
            yield (
                Path(spec.origin),
                ".".join(parts[: depth - (not spec.submodule_search_locations)]),
            )


def _specs(dotted: str) -> Iterator[ModuleSpec]:
    """Yield the module specs along a dotted name, for as long as its parts are modules."""
    first, *rest = dotted.split(".")
    if first in (*sys.stdlib_module_names, "", "__main__", OURS):
        return
    spec = find_spec(first)
    while spec is not None:
        yield spec
        folders = list(spec.submodule_search_locations or [])
        spec = PathFinder.find_spec(rest.pop(0), folders) if rest else None


def _imports(path: Path, package: str) -> list[str]:
    try:
        nodes = ast.walk(ast.parse(path.read_bytes()))
    except (SyntaxError, ValueError):
        # A compiled module has none to read. A broken one is reported by `static_fault`.
        return []
    return [name for node in nodes for name in _named(node, package)]


def _named(node: ast.AST, package: str) -> list[str]:
    """List the dotted names that one statement imports."""
    if isinstance(node, ast.Import):
        return [alias.name for alias in node.names]
    if isinstance(node, ast.ImportFrom):
        with suppress(ImportError):
            module = resolve_name("." * node.level + (node.module or ""), package)
            return [f"{module}.{alias.name}" for alias in node.names]
    return []


def is_library(path: Path) -> bool:
    in_python = path.is_relative_to(sysconfig.get_path("stdlib"))
    return in_python or any(folder in path.parts for folder in LIBRARY_FOLDERS)


def _hashed(paths: Iterable[Path]) -> str:
    """Hash the text of the files, ignoring their paths and their line endings."""
    texts = (path.read_bytes().replace(b"\r\n", b"\n") for path in paths)
    return digest(sorted(text.decode("latin-1") for text in texts))


def _top(name: str) -> str:
    return name.partition(".")[0]
