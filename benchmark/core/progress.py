"""Progress bars: on standard error, and only where that is a terminal."""

from collections.abc import Collection, Generator
from threading import Event, RLock
from typing import TypeVar

from tqdm import tqdm

T = TypeVar("T")

_hidden = Event()


def hide_progress() -> None:
    _hidden.set()
    # Its own lock is a semaphore, which a worker that is stopped would leave behind.
    tqdm.set_lock(RLock())


def progress(items: Collection[T], title: str, unit: str) -> Generator[T, None, None]:
    yield from tqdm(items, desc=title, unit=unit, leave=False, disable=_hidden.is_set() or None)
