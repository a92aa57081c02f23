"""A folder of states that only save work: base models, or checkpoints."""

import logging
from contextlib import suppress
from pathlib import Path

from peanobench.core.archive import pack, unpack
from peanobench.core.files import write_whole
from peanobench.core.protocols import State
from peanobench.store.damage import read, set_aside_if_damaged

log = logging.getLogger(__name__)


class FolderShelf:
    def __init__(self, folder: Path) -> None:
        self._folder, self._warned = folder, False

    def get(self, key: str) -> State | None:
        return read(self._folder / f"{key}.npz", _entry)

    def offer(self, key: str, state: State) -> None:
        path = self._folder / f"{key}.npz"
        try:
            self._folder.mkdir(exist_ok=True)
            set_aside_if_damaged(path, _entry)
            write_whole({path: pack({"key": key, "state": state})})
        except (OSError, TypeError) as error:
            if not self._warned:
                log.warning("warning: going on without saving to %s: %s", self._folder, error)
            self._warned = True

    def clear(self, prefix: str) -> None:
        for path in self._folder.glob(f"{prefix}-*.npz"):
            # Another sweep may be clearing it too.
            with suppress(OSError):
                set_aside_if_damaged(path, _entry)
                path.unlink()


def _entry(path: Path, content: bytes) -> State:
    stored = unpack(content)
    if stored["key"] != path.stem:
        raise ValueError("its name is not that of what is in it")
    return dict(stored["state"])
