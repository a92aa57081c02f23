"""A progression from a user's files."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from peanobench import BadInput, Batch, Task
from peanobench.data import Flags
from peanobench.io.data_holdout import hold_out, loses_evidence
from peanobench.io.data_labels import NUMERALS
from peanobench.io.data_rows import Options
from peanobench.io.dataset import read_dataset
from peanobench.limits import MAX_HORIZON
from peanobench.utils import digest

FORMS = ("word", "positions", "seq2seq")
HELD_OUT = 0.1


class Files(Task):
    """Asked for more examples than it has, it gives them all. The YAML file explains the keys."""

    def __init__(
        self,
        path: str | None,
        read_as: str | None = None,
        *,
        test_path: str | None = None,
        split: str | None = None,
        held_out: float = HELD_OUT,
        levels: str | None = None,
        bands: int | Sequence[object] | None = None,
        labels: str | Sequence[object] | None = None,
        allow_rare: bool = False,
        conflicts: str = "error",
        depth: int | None = None,
    ) -> None:
        if not path:
            raise BadInput("task=files needs task.path=, a folder of levels or one file")
        if read_as not in (None, *FORMS):
            raise BadInput.unknown("task.read_as", str(read_as), FORMS)
        if not 0 <= held_out < 1:
            raise BadInput(f"task.held_out={held_out} must be at least 0, and below 1")
        allowed = allow_rare, conflicts == "noise"
        options = Options(read_as, levels, _bands(bands), split, _labels(labels), *allowed)
        tested = Path(test_path).expanduser() if test_path else None
        self._data = read_dataset(Path(path).expanduser(), tested, options)
        self.space, self._levels, self._share = self._data.space, self._data.levels, held_out
        self.last_level, self._depth = len(self._levels), depth
        if depth is not None:
            self._check_depth(path, depth)
        trained = self._levels[: -1 if depth is None else depth]
        drawn = [
            hold_out(level, number, self.space, self._share)
            for number, level in enumerate(trained, start=1)
            if level.is_test is None
        ]
        # Release 0.1.0 gave no rows back to training. Where it lost nothing, its ids still hold.
        self._keeps_needed = loses_evidence(drawn, self.space)
        version = self._data.version
        self.version = digest([version, "needed rows"]) if self._keeps_needed else version

    def _check_depth(self, path: str, depth: int) -> None:
        for number, level in enumerate(self._levels[:depth], start=1):
            if level.is_test is not None and level.is_test.all():
                advice = f"set depth={number - 1}" if number > 1 else "widen it with task.bands"
                raise BadInput(f"level {number} of {path} has only test rows; {advice}")
        first, last = self._levels[0].values, self._levels[-1].values
        if depth >= self.last_level and last != str(self.last_level):
            raise BadInput(
                f"depth={depth} leaves no level to test: levels are counted from 1, and {path} has "
                f"{self.last_level}, from ({first}) to ({last}); set depth={self.last_level - 1}"
            )

    def describe(self) -> str:
        if self._levels[0].is_test is not None:
            split = "only training rows are trained on, and only at the levels up to depth"
        elif share := self._share:
            split = f"a training level keeps up to {share:.0%} of its inputs to test on"
        else:
            split = "a training level is trained and tested on all its rows"
        warnings = (f"warning: {each}" for each in self._data.warnings)
        return "\n".join([self._data.summary, f"  {split}", *warnings])

    def sample(self, level: int, n: int, rng: np.random.Generator) -> Batch:
        # Above the depth no ranked method gets labels, so there test rows may stand in.
        if (held_out := self._held_out(level)).all() and self._depth is None:
            raise BadInput(f"level {level} has only test rows")
        return self._drawn(level, ~held_out, n, rng)

    def sample_test(self, level: int, n: int, rng: np.random.Generator) -> Batch:
        return self._drawn(level, self._held_out(level), n, rng)

    def sample_unseen(self, level: int, n: int, rng: np.random.Generator) -> Batch:
        own = self._levels[level - 1]
        chosen = np.full_like(own.is_first, True) if own.is_test is None else own.is_test
        return self._drawn(level, chosen, n, rng)

    def _drawn(self, level: int, chosen: Flags, n: int, rng: np.random.Generator) -> Batch:
        """Draw from the `chosen` rows, or from all if there are none."""
        chosen = chosen if chosen.any() else ~chosen
        rows, own = np.flatnonzero(chosen), self._levels[level - 1]
        if n < len(rows):
            chosen = np.isin(np.arange(len(chosen)), rng.choice(rows, n, replace=False))
        targets = own.targets.padded(chosen)
        return Batch(
            own.words.padded(chosen), targets[:, 0] if self.space.form == "word" else targets
        )

    def _held_out(self, level: int) -> Flags:
        if (own := self._levels[level - 1]).is_test is not None:
            return own.is_test
        found = hold_out(own, level, self.space, self._share)
        return found.drawn & ~found.needed if self._keeps_needed else found.drawn


def _bands(given: object) -> int | tuple[str, ...] | None:
    if isinstance(given, list | tuple) and given:
        return tuple(map(str, given))
    if given is None or (type(given) is int and 2 <= given <= MAX_HORIZON):
        return given
    raise BadInput(
        f"task.bands={given} must be a number of levels from 2 to {MAX_HORIZON:,}, or a list with "
        "the highest value of each level, such as [10,20,40]"
    )


def _labels(given: object) -> str | tuple[str, ...] | None:
    if isinstance(given, list | tuple) and given:
        return tuple(map(str, given))
    if given is None or given == NUMERALS:
        return None if given is None else NUMERALS
    raise BadInput(f"task.labels={given} must be {NUMERALS}, or a list such as [reject,accept]")
