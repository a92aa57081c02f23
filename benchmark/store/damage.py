"""Files in a store that are truncated, or not ours. They are named and skipped, never lost."""

import logging
import os
import stat
import uuid
import zipfile
import zlib
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import TypeVar

from peanobench.core.files import PARTIAL

log = logging.getLogger(__name__)

T = TypeVar("T")
Decode = Callable[[Path, bytes], T]

UNREADABLE = (
    *(OSError, ValueError, LookupError, TypeError, RecursionError),
    *(EOFError, zipfile.BadZipFile, zlib.error),
)


def read(path: Path, decode: Decode[T]) -> T | None:
    """None if there is no such file, or if `decode` makes nothing of it."""
    try:
        if stat.S_ISREG(path.stat().st_mode):
            return decode(path, path.read_bytes())
        _name(path, "it is not a file")
    except (FileNotFoundError, NotADirectoryError):
        pass
    except UNREADABLE as error:
        _name(path, str(error))
    return None


def read_all(folder: Path, decode: Decode[T]) -> Iterator[T]:
    for path in listing(folder):
        if (content := read(path, decode)) is not None:
            yield content


def listing(folder: Path) -> list[Path]:
    paths = sorted(folder.iterdir(), key=str) if folder.is_dir() else []
    return [path for path in paths if path.suffix != PARTIAL]


def set_aside_if_damaged(path: Path, decode: Decode[object]) -> None:
    """Before `path` is written: what cannot be read there moves to the store's damaged/."""
    if os.path.lexists(path) and read(path, decode) is None:
        place = path.parents[1] / "damaged" / f"{path.name}.{uuid.uuid4().hex[:8]}"
        place.parent.mkdir(exist_ok=True)
        path.rename(place)
        log.warning("warning: %s is kept as %s", path, place)


@cache
def _name(path: Path, cause: str) -> None:
    log.warning("warning: skipping %s, which is damaged or not peanobench's (%s)", path, cause)
