"""What a job notes down as it trains, so that it can go on after being cut off.

A job is repeatable, so its n-th training is the same one in every attempt at it. That is all that
names an entry.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import count
from typing import Protocol

from peanobench.core.digest import digest
from peanobench.core.protocols import State


class Shelf(Protocol):
    """Keeps what could be computed again, if it can."""

    def get(self, key: str) -> State | None: ...

    def offer(self, key: str, state: State) -> None: ...

    def clear(self, prefix: str) -> None: ...


class Journal:
    """Entries reach the shelf every `interval` seconds, so a short job never writes one."""

    def __init__(self, shelf: Shelf, job: str, interval: float) -> None:
        self._shelf, self._job, self._interval = shelf, job, interval
        self._chapter, self._numbers = job, count()
        self._unwritten: dict[str, State] = {}
        self._written_at = time.monotonic()
        self._credit = 0.0

    def cpu_seconds(self) -> float:
        """A clock that also counts the work which was taken over and not done again."""
        return time.process_time() + self._credit

    def credit(self, cpu_seconds: float) -> None:
        self._credit += cpu_seconds

    def next_key(self) -> str:
        return f"{self._job}-{digest([self._chapter, next(self._numbers)])}"

    @contextmanager
    def chapter(self, subject: object) -> Iterator[None]:
        """Count trainings apart, where another attempt may have others to do, or none."""
        chapter, outer = digest([self.next_key(), subject]), (self._chapter, self._numbers)
        self._chapter, self._numbers = chapter, count()
        try:
            yield
        finally:
            self._chapter, self._numbers = outer

    def find(self, key: str) -> State | None:
        return self._shelf.get(key)

    def is_due(self) -> bool:
        return time.monotonic() - self._written_at >= self._interval

    def note(self, key: str, entry: State) -> None:
        self._unwritten[key] = entry
        if self.is_due():
            while self._unwritten:
                self._shelf.offer(*self._unwritten.popitem())
            self._written_at = time.monotonic()

    def discard(self) -> None:
        self._shelf.clear(self._job)

    @contextmanager
    def opened(self) -> Iterator[None]:
        """Training starts deep inside methods, which should not have to hand a journal on."""
        token = OPEN_JOURNAL.set(self)
        try:
            yield
        finally:
            OPEN_JOURNAL.reset(token)


OPEN_JOURNAL: ContextVar[Journal | None] = ContextVar("journal", default=None)
