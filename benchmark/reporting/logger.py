"""Loggers get each record once it is safely in the store."""

from pathlib import Path
from typing import Protocol

from peanobench.store.record import Record


class Logger(Protocol):
    def log(self, record: Record, folder: Path) -> None:
        """Publish `record`, which also names its `sweep`. Keep any files under `folder`."""


class NoLogger:
    def log(self, record: Record, folder: Path) -> None:
        pass
