"""Seeing which files a user's code loads, by Python's audit events."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from itertools import pairwise
from pathlib import Path
from types import FrameType
from typing import Any

from peanobench.config.sources import LIBRARY_FOLDERS, OURS, is_library

# For each event that loads a file, the argument that names it.
LOADS = {"open": 0, "exec": 0, "import": 1, "ctypes.dlopen": 0, "sqlite3.connect": 0}
WRITES = os.O_WRONLY | os.O_RDWR
# What tells of the machine, and is no data.
SYSTEM = ("/proc", "/sys", "/dev", "/etc")
# These read source code only to show it.
VIEWERS = ("tokenize", "linecache")
# The function of ours that takes the place of `open` in a trial.
STAND_IN = "open_harmlessly"

_listeners: list[Callable[[str, tuple[Any, ...]], None]] = []


@contextmanager
def tracing(loaded: Callable[[Path], None], packages: set[str | None]) -> Iterator[None]:
    """Call `loaded` once with each file that the user's code reads or imports in the block.

    Installed packages are libraries, except `packages`. Their own files do not count, nor do those
    that they read as they are imported, nor any that was first written in the block.
    """
    seen: set[Path] = set()

    def listen(event: str, arguments: tuple[Any, ...]) -> None:
        given = arguments[LOADS[event]]
        name = getattr(given, "co_filename", given)
        if not isinstance(name, str | bytes | os.PathLike):
            return
        path = Path(os.fsdecode(name)).absolute()
        if event == "open" and arguments[2] & WRITES:
            seen.add(path)
        is_new = path not in seen and is_users(path, packages) and path.is_file()
        if is_new and _asked(sys._getframe(2), packages):
            seen.add(path)
            loaded(path)

    _install()
    _listeners.append(listen)
    try:
        yield
    finally:
        _listeners.remove(listen)


@cache
def _install() -> None:
    """Python has no way to remove an audit hook, so there is only ever one."""

    def hook(event: str, arguments: tuple[Any, ...]) -> None:
        if event in LOADS:
            for listen in _listeners:
                listen(event, arguments)

    sys.addaudithook(hook)


def is_users(path: Path, packages: set[str | None]) -> bool:
    """Tell that it is not the system's, a library's or ours."""
    if "__pycache__" in path.parts or str(path).startswith(_not_users()):
        return False
    installed = (top for above, top in pairwise(path.parts) if above in LIBRARY_FOLDERS)
    return not is_library(path) or any(top.removesuffix(".py") in packages for top in installed)


@cache
def _not_users() -> tuple[str, ...]:
    ours = Path(__file__).parents[1]
    linked = ((ours / part).resolve() for part in ("", "tasks", "conf"))
    return tuple(f"{folder}{os.sep}" for folder in (*SYSTEM, ours, *linked))


def _asked(frame: FrameType | None, packages: set[str | None]) -> bool:
    """Tell whether it is the user's code that asked, perhaps through a library's functions."""
    while frame is not None:
        top = str(frame.f_globals.get("__name__")).partition(".")[0]
        file = frame.f_globals.get("__file__")
        if top in VIEWERS or (top == OURS and frame.f_code.co_name != STAND_IN):
            return False
        is_theirs = top in (OURS, *sys.stdlib_module_names) or is_library(Path(file or ""))
        if top in packages or not is_theirs:
            return True
        if frame.f_code.co_name == "<module>":
            return False
        frame = frame.f_back
    return False
