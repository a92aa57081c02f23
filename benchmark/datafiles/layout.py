"""Which files hold which levels."""

import re
from pathlib import Path
from typing import NamedTuple

from peanobench.errors import BadInput
from peanobench.limits import MAX_DATA_BYTES

LEVEL_NAME = re.compile(
    r"(?:level)?[-_ ]?([0-9]{1,9})(?:\.(?:csv|tsv|tab|jsonl|ndjson|json|txt|abbadingo))?", re.I
)
FLARE_NAMES = ("main.tok", "labels.txt")


class Source(NamedTuple):
    """One file, or FLaRe's two. Without a `level`, each row says its own."""

    level: int | None
    files: tuple[Path, ...]


def sources_in(path: Path) -> list[Source]:
    try:
        sources = _folder(path) if path.is_dir() else [Source(None, (path,))]
        files = [file for source in sources for file in source.files]
        size = sum(file.stat().st_size for file in files)
    except OSError as error:
        raise BadInput(f"cannot read {error.filename}: {error.strerror}") from error
    for file in files:
        if not file.is_file():
            raise BadInput(f"{file} is not a regular file")
    if size > MAX_DATA_BYTES:
        raise BadInput(f"{path} is past the limit of {MAX_DATA_BYTES:,} bytes")
    return sources


def _folder(folder: Path) -> list[Source]:
    found: dict[int, Path] = {}
    for path in sorted(folder.iterdir()):
        if match := LEVEL_NAME.fullmatch(path.name):
            if (other := found.setdefault(int(match[1]), path)) != path:
                raise BadInput(f"{other} and {path} are both level {int(match[1])}")
        elif re.match(r"level[-_ ]?[0-9]+\.(xlsx?|ods|parquet|.*\.gz)$", path.name, re.I):
            raise BadInput(f"cannot read {path}: save it as CSV, TSV or JSON Lines")
    if not found:
        raise BadInput(
            f"{folder} has no levels: it needs level-1.csv, level-2.csv, ..., "
            "or for FLaRe's format the folders level-1, level-2, ..."
        )
    if 0 in found:
        raise BadInput(f"{found[0]}: levels are numbered from 1")
    return [
        Source(level, tuple(path / name for name in FLARE_NAMES) if path.is_dir() else (path,))
        for level, path in sorted(found.items())
    ]
