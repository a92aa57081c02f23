"""Keeping data between the jobs of one process: every job of a task and seed draws the same."""

import pickle
import zlib
from collections import OrderedDict
from collections.abc import Callable, Hashable

from peanobench.core.data import Batch

MOST_BYTES = 2**27


class Memory:
    """Other tasks' sets make room, but a task's own never do.

    Its levels come round in order, so each would be let go just before it is wanted.
    """

    def __init__(self, most_bytes: int = MOST_BYTES) -> None:
        self._room, self._tasks = most_bytes, OrderedDict[str, dict[Hashable, bytes]]()

    def recall(self, task: str, purpose: Hashable, draw: Callable[[], Batch]) -> Batch:
        """Never the same arrays twice, since a method may write in what it is given."""
        kept = self._tasks.setdefault(task, {})
        self._tasks.move_to_end(task)
        if purpose in kept:
            return Batch(*pickle.loads(zlib.decompress(kept[purpose])))
        batch = draw()
        # Not archive.pack, whose harder compression would cost much of what keeping saves.
        packed = zlib.compress(pickle.dumps((batch.inputs, batch.targets, batch.kinds)), level=1)
        while len(packed) > self._room and len(self._tasks) > 1:
            self._room += sum(map(len, self._tasks.popitem(last=False)[1].values()))
        if len(packed) <= self._room:
            kept[purpose], self._room = packed, self._room - len(packed)
        return batch
