"""Hashing classes and objects as they are in memory, since one from a notebook has no file.

The user's code is hashed by its bytecode, with the constants, helpers and other globals that it
uses. So comments, docstrings and layout do not count. A library's code counts by its name alone.
"""

import dis
import hashlib
import logging
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from peanobench.config.sources import OURS, is_library
from peanobench.utils import digest


def fingerprint(value: object) -> str:
    """Hash `value`. If it is a class, its own package is read even where that is installed."""
    return _Reader(value).hashed(value)


def words_in(value: object) -> set[str]:
    """List the names and strings that `value` holds, or that its code and its helpers use."""
    (reader := _Reader(value)).hashed(value)
    return reader.words


def has_code_of(model: object, built_in: type) -> bool:
    """Tell whether its class is `built_in`, or a copy in which no code that it uses differs."""
    cls: type = type(model)
    return _same_code(cls, built_in)


@cache
def _same_code(cls: type, built_in: type) -> bool:
    # Most classes are told apart by their members' names, without reading all that they use.
    own, ours = ({name for name in vars(each) if name[0] != "_"} for each in (cls, built_in))
    if cls is built_in or own != ours:
        return cls is built_in
    return _CopyReader(cls).hashed(cls) == _CopyReader(built_in).hashed(built_in)


class _Reader:
    def __init__(self, root: object) -> None:
        package = root.__module__.partition(".")[0] if isinstance(root, type) else None
        self._package = None if package in (OURS, "torch", "lightning") else package
        self.words: set[str] = set()
        # Each object is kept, so that no other gets its id.
        self._seen: dict[int, tuple[object, str]] = {}

    def hashed(self, value: Any) -> str:
        if isinstance(value, str):
            self.words.add(value)
        if value is None or type(value) in (bool, int, float, complex, str, bytes):
            return repr(value)
        if id(value) not in self._seen:
            self._seen[id(value)] = value, "itself"
            self._seen[id(value)] = value, digest(list(map(self.hashed, self._parts(value))))
        return self._seen[id(value)][1]

    def _parts(self, value: Any) -> list[Any]:
        kind = type(value)
        if kind in (list, tuple):
            return [kind.__name__, *value]
        if kind in (set, frozenset):
            return ["set", *sorted(map(self.hashed, value))]
        if kind is dict:
            return ["dict", *(part for pair in value.items() for part in pair)]
        if hasattr(kind, "__torch_function__") and hasattr(kind, "detach"):
            with suppress(TypeError):
                return [value.detach().cpu().numpy()]
            return [value.tolist()]
        if isinstance(value, np.ndarray) and not value.dtype.hasobject:
            return [value.dtype.str, value.shape, hashlib.sha256(value.tobytes()).digest()]
        if isinstance(value, ModuleType):
            return [value.__name__]
        if isinstance(value, type | FunctionType):
            return self._definition(value)
        if isinstance(value, CodeType):
            return [part for each in _instructions(value) for part in (each.opname, each.argval)]
        return self._object(value)

    def _definition(self, value: Any) -> list[Any]:
        if not self._is_own(value.__module__):
            # Without its package's layout, which changes between versions.
            named = [str(value.__module__).partition(".")[0], value.__qualname__]
            is_wrapper = isinstance(value, FunctionType) and named[0] != OURS
            return [*named, *(_closure(value) if is_wrapper else ())]
        if isinstance(value, FunctionType):
            defaults = value.__defaults__, value.__kwdefaults__
            return [value.__code__, *defaults, *_closure(value), self._globals(value)]
        members = {
            name: member
            for name, member in sorted(vars(value).items())
            if isinstance(member, FunctionType) or not name.startswith(("__", "_abc_"))
        }
        return [value.__bases__, members]

    def _globals(self, function: FunctionType) -> dict[str, object]:
        names, found = sorted(set(_names(function.__code__))), {}
        for name in set(_names(function.__code__, "LOAD_GLOBAL")) & function.__globals__.keys():
            found[name] = value = function.__globals__[name]
            if isinstance(value, ModuleType) and self._is_own(value.__name__):
                found[name] = {each: vars(value)[each] for each in names if each in vars(value)}
        return dict(sorted(found.items()))

    def _object(self, value: Any) -> list[Any]:
        if isinstance(value, MethodType):
            return [value.__func__, value.__self__]
        if isinstance(value, property):
            return [value.fget, value.fset]
        if isinstance(value, cached_property):
            return [value.func]
        # As `staticmethod` and `functools.cache` do.
        if callable(wrapped := getattr(value, "__wrapped__", None)):
            return [wrapped]
        try:
            reduced = value.__reduce_ex__(4)
        except Exception:
            # Such as an open file or a lock, which is no setting.
            return [type(value)]
        if isinstance(reduced, str):
            return [reduced]
        return [list(each) if isinstance(each, Iterator) else each for each in reduced]

    def _is_own(self, module: str | None) -> bool:
        top = str(module).partition(".")[0]
        if top in ("__main__", self._package):
            return True
        file = getattr(sys.modules.get(str(module)), "__file__", None)
        is_known = top == OURS or top in sys.stdlib_module_names
        return not (is_known or (file and is_library(Path(file))))


class _CopyReader(_Reader):
    """Reads all that `peano new --from` would copy: the code of ours that is not public."""

    def _definition(self, value: Any) -> list[Any]:
        package = sys.modules.get(str(value.__module__).rpartition(".")[0])
        is_ours = str(value.__module__).partition(".")[0] == OURS
        if is_ours and value.__name__ in getattr(package, "__all__", ()):
            return [value.__module__, value.__name__]
        return super()._definition(value)

    def _object(self, value: Any) -> list[Any]:
        # A logger has its module's name.
        return [] if isinstance(value, logging.Logger) else super()._object(value)

    def _is_own(self, module: str | None) -> bool:
        return str(module).partition(".")[0] == OURS or super()._is_own(module)


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    """Leave out what only marks a line, and count the targets of jumps without it."""
    kept = [each for each in dis.get_instructions(code) if each.opname != "NOP"]
    offsets = np.array([each.offset for each in kept])
    for each in kept:
        is_jump = each.opcode in dis.hasjrel
        yield each._replace(argval=int(offsets.searchsorted(each.argval))) if is_jump else each


def _names(code: CodeType, opname: str = "LOAD") -> Iterator[str]:
    for each in dis.get_instructions(code):
        if isinstance(each.argval, CodeType):
            yield from _names(each.argval, opname)
        elif each.opname.startswith(opname) and isinstance(each.argval, str):
            yield each.argval


def _closure(function: FunctionType) -> Iterator[object]:
    for cell in function.__closure__ or ():
        # A cell is empty until its variable is set.
        with suppress(ValueError):
            yield cell.cell_contents
