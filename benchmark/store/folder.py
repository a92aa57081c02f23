"""The store on disk. Every file appears whole or not at all."""

import json
import logging
import tempfile
import zipfile
import zlib
from pathlib import Path

from peanobench.core.errors import BadInput
from peanobench.core.files import write_whole
from peanobench.core.protocols import State
from peanobench.store.archive import pack, unpack
from peanobench.store.digest import digest
from peanobench.store.record import FORMAT, SCALARS, Record

log = logging.getLogger(__name__)

ORDER = ("task", "method", "model", "depth", "seed", "id")


class Store:
    def __init__(self, root: str | Path) -> None:
        self.root = Path(root).absolute()
        self._records, self._models = self.root / "records", self.root / "models"
        self._sweeps = self.root / "sweeps"

    def prepare(self) -> None:
        """Make the folders, and make sure that they can be written to."""
        try:
            for folder in self._records, self._models, self._sweeps:
                folder.mkdir(parents=True, exist_ok=True)
                tempfile.TemporaryFile(dir=folder).close()
        except OSError as error:
            raise BadInput(f"cannot write to the store {self.root}: {error.strerror}") from error

    def save(self, record: Record, state: State | None) -> None:
        # The record goes last: once it is there, so is its model.
        if state is not None:
            write_whole(self._models / f"{record['id']}.npz", pack(state))
        write_whole(self._records / f"{record['id']}.json", json.dumps(record).encode())

    def save_manifest(self, cells: list[Record]) -> None:
        """Note what a sweep is meant to run. The same sweep always has the same file."""
        manifest = json.dumps({"format": FORMAT, "cells": cells})
        write_whole(self._sweeps / f"{digest(cells)}.json", manifest.encode())

    def get(self, record_id: str) -> Record | None:
        path = self._records / f"{record_id}.json"
        return _read(path) if path.exists() else None

    def is_done(self, record_id: str) -> bool:
        record = self.get(record_id)
        return record is not None and record["status"] == "ok"

    def records(self) -> list[Record]:
        found = filter(None, map(_read, self._paths()))
        return sorted(found, key=lambda record: [record[key] for key in ORDER])

    def find(self, prefix: str) -> Record:
        """The one record whose id begins with `prefix`."""
        matches = [path for path in self._paths() if prefix and path.stem.startswith(prefix)]
        if len(matches) > 1:
            raise BadInput(f"{len(matches)} record ids begin with {prefix!r}; give more of the id")
        if not matches or (record := _read(matches[0])) is None:
            raise BadInput(f"no record {prefix!r} in {self.root}; peano export lists the ids")
        return record

    def state(self, record: Record) -> State:
        path = self._models / f"{record['id']}.npz"
        try:
            return unpack(path.read_bytes())
        except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile, zlib.error) as error:
            raise BadInput(
                f"cannot read the model {path}: {error}\nRepeat its run with rerun=true."
            ) from error

    def _paths(self) -> list[Path]:
        if not self.root.is_dir():
            raise BadInput(f"there is no store at {self.root}; name one with --store")
        return sorted(self._records.glob("*.json"))


def _read(path: Path) -> Record | None:
    try:
        record: Record = json.loads(path.read_bytes())
        if record["format"] > FORMAT:
            raise BadInput(
                f"{path} is in store format {record['format']}, and this peanobench reads up to "
                f"{FORMAT}; upgrade peanobench"
            )
        if record["id"] != path.stem or not {*SCALARS, "risk", "config"} <= record.keys():
            raise ValueError("its id or its fields are not a record's")
    except (OSError, ValueError, KeyError, TypeError) as error:
        log.warning("warning: skipping %s, which is not a readable record (%s)", path, error)
        return None
    return record
