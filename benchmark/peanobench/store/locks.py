"""Keeping two processes from writing one record at once, on any file system."""

import errno
import logging
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryFile

log = logging.getLogger(__name__)

# What NFS without its lock daemon answers, or Lustre that was mounted without `flock`.
NO_LOCKS = errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP
# To write or log one record takes far less than either of these, unless a server is down.
QUIET_SECONDS, STALE_SECONDS = 2.0, 20.0
POLL_SECONDS = 0.05


def locked(path: Path) -> AbstractContextManager[None]:
    """Take the lock called `path`. A wait of more than a moment is told."""
    if _has_locks(path.parent):
        return _system_lock(path)
    return _marker(path.with_suffix(".held"))


def _has_locks(folder: Path) -> bool:
    try:
        import fcntl
    except ImportError:
        # Windows has locks of its own.
        return True
    with TemporaryFile(dir=folder) as file:
        try:
            fcntl.flock(file.fileno(), fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError as error:
            return error.errno not in NO_LOCKS
    return True


@contextmanager
def _system_lock(path: Path) -> Iterator[None]:
    """The system releases this one if the process dies."""
    # It is slow to import, and only writers need it.
    from filelock import FileLock, Timeout

    lock = FileLock(path)
    try:
        lock.acquire(timeout=QUIET_SECONDS)
    except Timeout:
        log.warning(
            "waiting for the lock %s, which another process holds; "
            "if a sweep on this store is suspended, resume it or end it",
            path,
        )
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


@contextmanager
def _marker(path: Path) -> Iterator[None]:
    """Hold a lock by making a folder, which only one process can do."""
    while True:
        try:
            path.mkdir()
            break
        except FileExistsError:
            with suppress(FileNotFoundError):
                _outlast(path)
    try:
        yield
    finally:
        with suppress(FileNotFoundError):
            path.rmdir()


def _outlast(marker: Path) -> None:
    """Wait until this marker has gone. One that stays was left by a killed process, and is removed.

    The wait is timed here, since the clocks of two hosts may differ.
    """
    made, started, told = marker.lstat().st_mtime_ns, time.monotonic(), False
    while marker.lstat().st_mtime_ns == made:
        if (waited := time.monotonic() - started) > STALE_SECONDS:
            marker.rmdir()
            return
        if waited > QUIET_SECONDS and not told:
            log.warning(
                "waiting for %s, which stands in for a lock on this file system; "
                "after %d seconds it counts as left by a killed process, and is removed",
                *(marker, STALE_SECONDS),
            )
            told = True
        time.sleep(POLL_SECONDS)
