"""The store on disk. Every file appears whole or not at all."""

import json
import tempfile
from contextlib import AbstractContextManager
from operator import itemgetter
from pathlib import Path

import msgspec

from peanobench.core.archive import pack, unpack
from peanobench.core.digest import digest
from peanobench.core.errors import BadInput
from peanobench.core.files import write_whole
from peanobench.core.protocols import State
from peanobench.store.damage import UNREADABLE, listing, read, read_all, set_aside_if_damaged
from peanobench.store.formats import Brief, Ended, Manifest, brief_of, json_text, manifest_of
from peanobench.store.record import Record
from peanobench.store.shelf import FolderShelf

ORDER = itemgetter("task", "method", "model", "depth", "seed", "id")


class Store:
    def __init__(self, root: str | Path) -> None:
        self.root = Path(root).absolute()
        self._records, self._models = self.root / "records", self.root / "models"
        self._sweeps, self._locks = self.root / "sweeps", self.root / "locks"
        self._unlogged = self.root / "unlogged"
        self.base_models = FolderShelf(self.root / "base_models")
        self.checkpoints = FolderShelf(self.root / "checkpoints")

    def prepare(self) -> None:
        """Make the folders, and make sure that they can be written to."""
        try:
            for folder in self._records, self._models, self._sweeps, self._locks, self._unlogged:
                folder.mkdir(parents=True, exist_ok=True)
                tempfile.TemporaryFile(dir=folder).close()
        except OSError as error:
            raise self._unwritable(error) from error

    def check_format(self) -> None:
        """Refuse a newer store without reading all of it: every sweep leaves a manifest."""
        list(read_all(self._sweeps, manifest_of))
        next(read_all(self._records, brief_of), None)

    def locked(self, record_id: str) -> AbstractContextManager[object]:
        """The system lets go of it when a process dies. Ids that begin alike share one."""
        # It is slow to import, and only writers need it.
        from filelock import FileLock

        return FileLock(self._locks / record_id[:2])

    def save(
        self, record: Record, state: State | None, keep_done: bool = False, to_log: bool = False
    ) -> None:
        """A crash never replaces a finished record, and with `keep_done` nothing does."""
        id_ = record["id"]
        files = {} if state is None else {self._model_path(id_): pack(state)}
        if to_log:
            files[self._unlogged / id_] = b""
        # The record goes last: once it is there, so is the rest.
        files[self._record_path(id_)] = json.dumps(record).encode()
        with self.locked(id_):
            if (keep_done or record["status"] != "ok") and self.is_done(id_):
                return
            set_aside_if_damaged(self._record_path(id_), brief_of)
            set_aside_if_damaged(self._model_path(id_), lambda _, content: unpack(content))
            write_whole(files)

    def save_manifest(self, manifest: Manifest) -> None:
        """The same cells always have the same file."""
        path = self._sweeps / f"{digest(manifest['cells'])}.json"
        try:
            if read(path, manifest_of) != manifest:
                set_aside_if_damaged(path, manifest_of)
                write_whole({path: json.dumps(manifest).encode()})
        except OSError as error:
            raise self._unwritable(error) from error

    def is_unlogged(self, record_id: str) -> bool:
        return (self._unlogged / record_id).exists()

    def mark_logged(self, record_id: str) -> None:
        (self._unlogged / record_id).unlink(missing_ok=True)

    def get(self, record_id: str) -> Record | None:
        return read(self._record_path(record_id), _whole)

    def brief(self, record_id: str) -> Brief | None:
        return read(self._record_path(record_id), brief_of)

    def is_done(self, record_id: str) -> bool:
        brief = self.brief(record_id)
        return brief is not None and brief["status"] == "ok"

    def manifests(self) -> list[Manifest]:
        self._check_exists()
        return list(read_all(self._sweeps, manifest_of))

    def briefs(self) -> list[Brief]:
        self._check_exists()
        return sorted(read_all(self._records, brief_of), key=ORDER)

    def outcomes(self) -> list[Ended]:
        """How each cell ended, and no more, which keeps a large store small in memory."""
        self._check_exists()
        briefs = read_all(self._records, brief_of)
        return sorted((msgspec.convert(brief, Ended) for brief in briefs), key=ORDER)

    def texts(self) -> list[bytes]:
        """Every record as JSON, in the order of `briefs`."""
        self._check_exists()
        return [text for _, text in sorted(read_all(self._records, _placed))]

    def records(self) -> list[Record]:
        return list(map(json.loads, self.texts()))

    def find(self, prefix: str) -> Record:
        """The one record whose id begins with `prefix`."""
        self._check_exists()
        paths = (path for path in listing(self._records) if prefix and path.stem.startswith(prefix))
        matches = [record for path in paths if (record := read(path, _whole))]
        if len(matches) > 1:
            raise BadInput(f"{len(matches)} record ids begin with {prefix!r}; give more of the id")
        if not matches:
            raise BadInput(f"no record {prefix!r} in {self.root}; peano export lists the ids")
        return matches[0]

    def state(self, record: Record | Brief, only: str | None = None) -> State:
        path = self._model_path(record["id"])
        try:
            return unpack(path.read_bytes(), only)
        except UNREADABLE as error:
            raise BadInput(
                f"cannot read the model {path}: {error}\nRepeat its run with rerun=true."
            ) from error

    def _record_path(self, record_id: str) -> Path:
        return self._records / f"{record_id}.json"

    def _model_path(self, record_id: str) -> Path:
        return self._models / f"{record_id}.npz"

    def _check_exists(self) -> None:
        if not self.root.is_dir():
            raise BadInput(f"there is no store at {self.root}; name one with --store")

    def _unwritable(self, error: OSError) -> BadInput:
        return BadInput(f"cannot write to the store {self.root}: {error.strerror}")


def _whole(path: Path, content: bytes) -> Record:
    brief_of(path, content)
    return dict(json.loads(content))


def _placed(path: Path, content: bytes) -> tuple[tuple[object, ...], bytes]:
    return ORDER(brief_of(path, content)), json_text(content)
