"""A search's budget. It counts work and not time, so that any machine finds the same program."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from peanobench.utils import cpu_seconds

log = logging.getLogger(__name__)

SECONDS_BETWEEN_NOTICES = 5
# What a call from Python counts as, so that many small ones also use up the budget.
CALL = 20_000


class Budget:
    """A unit of work is one reading of one example by a candidate, or what takes about as long."""

    def __init__(self, most: int, title: str = "") -> None:
        self.most, self.done, self._limit, self._title = most, 0, most, title
        self._told_at = cpu_seconds()

    @property
    def left(self) -> int:
        return max(self._limit - self.done, 0)

    @property
    def at_once(self) -> int:
        """The most for one call that may overrun its share, as one on very long inputs would."""
        return max(min(self.most // 10, self.most - self.done), 0)

    def spend(self, work: int) -> None:
        self.done += int(work) + CALL
        if cpu_seconds() - self._told_at >= SECONDS_BETWEEN_NOTICES:
            self._told_at, spent = cpu_seconds(), min(100 * self.done // self.most, 100)
            log.info("%s: still searching, with %d%% of the budget spent", self._title, spent)

    @contextmanager
    def share(self, share: float) -> Iterator[None]:
        """Let the block spend no more than this share of the whole."""
        outer, self._limit = self._limit, min(self._limit, self.done + int(share * self.most))
        yield
        self._limit = outer
