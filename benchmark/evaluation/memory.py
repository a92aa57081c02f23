"""Keeping test sets between the jobs of one process: every job of a task draws the same."""

from collections import OrderedDict
from collections.abc import Callable, Hashable
from copy import deepcopy

from peanobench.core.data import Batch

MOST_BYTES = 2**27


class Memory:
    """Other tasks' sets make room, but a task's own never do.

    Its levels come round in order, so each would be let go just before it is wanted.
    """

    def __init__(self, most_bytes: int = MOST_BYTES) -> None:
        self._room, self._tasks = most_bytes, OrderedDict[str, dict[Hashable, Batch]]()

    def recall(self, task: str, purpose: Hashable, draw: Callable[[], Batch]) -> Batch:
        """A copy, since a method may write in what it is given."""
        kept = self._tasks.setdefault(task, {})
        self._tasks.move_to_end(task)
        if purpose not in kept:
            batch = draw()
            while _size(batch) > self._room and len(self._tasks) > 1:
                self._room += sum(map(_size, self._tasks.popitem(last=False)[1].values()))
            if _size(batch) > self._room:
                return batch
            kept[purpose], self._room = batch, self._room - _size(batch)
        return deepcopy(kept[purpose])


def _size(batch: Batch) -> int:
    return sum(each.nbytes for each in vars(batch).values() if each is not None)
