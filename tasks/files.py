"""A progression from a user's files."""

from pathlib import Path

import numpy as np

from peanobench import BadInput, Batch, Task, stream
from peanobench.data import Flags, Ints
from peanobench.io.dataset import Level, read_dataset

FORMS = ("word", "positions", "seq2seq")
HELD_OUT = 0.1
ALWAYS_TRAINED = 20


class Files(Task):
    """Asked for more examples than it has, it gives them all."""

    def __init__(self, path: str | None, read_as: str | None = None) -> None:
        if not path:
            raise BadInput("task=files needs task.path=, a folder of levels or one file")
        if read_as not in (None, *FORMS):
            raise BadInput.unknown("task.read_as", str(read_as), FORMS)
        dataset = read_dataset(Path(path).expanduser(), read_as)
        self.space, self.version, self._levels = dataset.space, dataset.version, dataset.levels
        self.last_level = len(dataset.levels)

    def sample(self, level: int, n: int, rng: np.random.Generator) -> Batch:
        return self._drawn(level, ~self._held_out(level), n, rng)

    def sample_test(self, level: int, n: int, rng: np.random.Generator) -> Batch:
        if not (held_out := self._held_out(level)).any():
            return self.sample_unseen(level, n, rng)
        return self._drawn(level, held_out, n, rng)

    def sample_unseen(self, level: int, n: int, rng: np.random.Generator) -> Batch:
        return self._drawn(level, np.full_like(self._levels[level - 1].is_first, True), n, rng)

    def _drawn(self, level: int, chosen: Flags, n: int, rng: np.random.Generator) -> Batch:
        rows, own = np.flatnonzero(chosen), self._levels[level - 1]
        if n < len(rows):
            chosen = np.isin(np.arange(len(chosen)), rng.choice(rows, n, replace=False))
        targets = own.targets.padded(chosen)
        return Batch(
            own.words.padded(chosen), targets[:, 0] if self.space.form == "word" else targets
        )

    def _held_out(self, level: int) -> Flags:
        """The rows of a tenth of the distinct words, by a choice that no other level enters."""
        own = self._levels[level - 1]
        free = self._free(own)
        count = min(len(free), max(1, round(HELD_OUT * own.is_first.sum())))
        chosen = stream("held out", level).choice(free, count, replace=False)
        return np.isin(own.is_first.cumsum() - 1, chosen)

    def _free(self, level: Level) -> Ints:
        """The distinct words that may be held out. No other stands in for a label's shortest."""
        lengths = level.words.lengths[level.is_first]
        labels = np.zeros_like(lengths)
        if self.space.form == "word":
            labels = level.targets.indices[level.is_first]
        order = np.lexsort((lengths, labels))
        groups = np.split(order, np.flatnonzero(np.diff(labels[order])) + 1)
        return np.concatenate([g[min(ALWAYS_TRAINED, (len(g) + 1) // 2) :] for g in groups])
