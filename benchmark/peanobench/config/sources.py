"""Hashes of a plugin's files, and what its code imports. Files are read, but never imported."""

import ast
import hashlib
import os
import sys
import sysconfig
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from functools import cache, lru_cache
from importlib import invalidate_caches
from importlib.machinery import ModuleSpec, PathFinder
from importlib.resources import files
from importlib.util import find_spec, resolve_name
from pathlib import Path
from typing import NamedTuple

import peanobench
from peanobench.config.released import released_name
from peanobench.utils import DIGEST_LENGTH, digest

OURS = "peanobench"
LIBRARY_FOLDERS = ("site-packages", "dist-packages")
PYTHON = sysconfig.get_path("stdlib") + os.sep
# A `_target_` in one of these counts by its name alone. A record has their versions.
FRAMEWORKS = ("torch", "lightning", "numpy")

# Code is hashed once, since the process goes on running what it has imported.
_code_hashes: dict[Path, str] = {}
_code: dict[str, set[Path]] = {}
# The files of each plugin, with the hashes that they first had.
_watched: dict[frozenset[Path], dict[Path, str]] = {}
_edits: list[Path] = []


@cache
def own_source() -> str:
    """Hash the code of peanobench itself."""
    packages = OURS, f"{OURS}.tasks", f"{OURS}.conf"
    paths = {path.resolve() for each in packages for path in Path(str(files(each))).rglob("*.py")}
    return _text_hash(paths)


def is_ours(target: str) -> bool:
    return _top(target) == OURS


def source_of(targets: Iterable[str]) -> str:
    """Hash what each `_target_` is called and, for a user's, the code that it imports.

    Import the targets first, as they may add to `sys.path`.
    """
    return digest([[released_name(t), is_ours(t) or hash_files(code_of(t))] for t in targets])


def released_source_of(targets: Iterable[str]) -> str:
    """Hash the same as release 0.1.0 did: by the files' text, comments and all."""
    return digest([[released_name(t), is_ours(t) or _text_hash(code_of(t))] for t in targets])


def with_files(source: str, paths: Collection[Path]) -> str:
    """Add a hash of the further files that a plugin loads, if there are any."""
    return f"{source}-{hash_files(paths)}" if paths else source


def code_part(source: str) -> str:
    """Undo `with_files`."""
    return source.partition("-")[0]


def code_of(target: str) -> set[Path]:
    """Find the user's files that the target's code imports, directly or through others."""
    # Kept, since a run may add to Python's path, and the next must have the same id.
    if not _code.get(target):
        _code[target] = _reach(target).paths
    return _code[target]


def hash_files(paths: Collection[Path]) -> str:
    """Hash what one plugin's files hold. `forget_edited` will watch them."""
    hashes = {path: file_hash(path) for path in paths if path not in _code_hashes}
    _code_hashes.update({path: each for path, each in hashes.items() if path.suffix == ".py"})
    hashes = {path: _code_hashes.get(path) or hashes[path] for path in paths}
    _watched.setdefault(frozenset(paths), hashes)
    # A data file counts with as much of its path as tells it from the others.
    data, parts = [path for path in paths if path.suffix != ".py"], 1
    while len({path.parts[-parts:] for path in data}) < len(data):
        parts += 1
    names = {path: path.parts[-parts:] for path in data}
    return digest(sorted([names.get(path, ()), hashes[path]] for path in paths))


def file_hash(path: Path) -> str:
    """Hash what the file holds now."""
    try:
        if path.suffix == ".py":
            return _code_hash(path.read_bytes())
        about = path.stat()
        return _data_hash(path, about.st_size, about.st_mtime_ns, about.st_ctime_ns)
    except OSError:
        return "missing"


@lru_cache(maxsize=4096)
def _data_hash(path: Path, *_stamp: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:DIGEST_LENGTH]


@lru_cache(maxsize=4096)
def _code_hash(text: bytes) -> str:
    """Hash the syntax tree, which has no comments or layout. `ast.dump` varies with Python."""
    try:
        tree = ast.parse(text)
    except (SyntaxError, ValueError):
        return hashlib.sha256(text).hexdigest()
    # Docstrings count only where the code may read them.
    for node in () if b"__doc__" in text else ast.walk(tree):
        if isinstance(body := getattr(node, "body", None), list):
            body[:] = [each for each in body if not _is_inert(each)]
    tokens = []
    for node in ast.walk(tree):
        tokens.append(type(node).__name__)
        for name, value in ast.iter_fields(node):
            if isinstance(value, list):
                tokens += [_token(name, each) for each in value]
            elif value is not None:
                tokens.append(_token(name, value))
    return digest(tokens)


def _token(field: str, value: object) -> str:
    return field if isinstance(value, ast.AST) else f"{field} {value!a}"


def _is_inert(statement: ast.AST) -> bool:
    is_text = isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
    return is_text or isinstance(statement, ast.Pass)


def forget_edited() -> None:
    """Unload the user's modules whose files have changed since they were hashed.

    A process that lives on, such as a notebook's, then runs the code that its ids describe.
    """
    for paths, hashes in list(_watched.items()):
        if any(file_hash(path) != hashed for path, hashed in hashes.items()):
            unload(paths)
    _followed.cache_clear()
    invalidate_caches()


def unload(paths: Collection[Path]) -> None:
    """Have the modules of these files imported anew, with those that were hashed beside them."""
    stale = {*paths}
    for watched in [each for each in _watched if not each.isdisjoint(paths)]:
        stale |= _watched.pop(watched).keys()
    for name, module in list(sys.modules.items()):
        if file_of(module) in stale and name != "__main__":
            del sys.modules[name]
            # Python trusts its compiled copy if the size and the second of the edit are the same.
            with suppress(OSError):
                Path(str(vars(module).get("__cached__"))).unlink()
    for path in stale:
        _code_hashes.pop(path, None)
    for target in [target for target, code in _code.items() if code & stale]:
        del _code[target]
    _edits.extend(stale)
    _followed.cache_clear()


def file_of(module: object) -> Path | None:
    # Not getattr, which a lazy module answers by importing.
    file = getattr(module, "__dict__", {}).get("__file__")
    return Path(file) if isinstance(file, str) else None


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


def shadowed_module(target: str, homes: Collection[Path]) -> tuple[Path, Path] | None:
    """Find a module in one of a plugin's `homes`, and the file that its code gets in its place.

    Only the target's own module can be shadowed by a library, as an import may mean that library.
    """
    for name in sorted(_reach(target).names):
        if (used := next((path for path, _ in _modules(name)), None)) is None:
            continue
        for home in homes if name == _top(target) or not is_library(used) else ():
            if used.resolve().is_relative_to(home) or used.is_relative_to(home):
                break
            places = [place for place in sys.path if Path(place).resolve().is_relative_to(home)]
            if (own := PathFinder.find_spec(name, places)) and own.origin:
                return None if used.samefile(own.origin) else (Path(own.origin), used)
    return None


class Reach(NamedTuple):
    paths: set[Path]
    libraries: set[str]
    # Of the top-level modules.
    names: set[str]


def _reach(target: str) -> Reach:
    """Find the files and libraries that the target imports, directly or through others.

    Imports are followed within the target's own package, and into other code of the user's.
    """
    return _followed(target, tuple(sys.path), _top(target) in sys.modules)


@cache
def _followed(target: str, *_python_state: object) -> Reach:
    reach, names = Reach(set(), set(), set()), [target]
    while names:
        if _top(name := names.pop()) == OURS:
            reach.libraries.add(_our_part(name))
        reach.names.add(_top(name))
        for path, package in _modules(name):
            if is_library(path) and _top(name) != own_package(target):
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


def own_package(target: str) -> str | None:
    """Name the package whose code counts as the user's, even if it is installed."""
    return None if _top(target) in (OURS, *FRAMEWORKS) else _top(target)


def is_library(path: Path) -> bool:
    return str(path).startswith(PYTHON) or any(each in path.parts for each in LIBRARY_FOLDERS)


def _text_hash(paths: Iterable[Path]) -> str:
    """Hash the text of the files, ignoring their paths and their line endings."""
    texts = (path.read_bytes().replace(b"\r\n", b"\n") for path in paths)
    return digest(sorted(text.decode("latin-1") for text in texts))


def _top(name: str) -> str:
    return name.partition(".")[0]
