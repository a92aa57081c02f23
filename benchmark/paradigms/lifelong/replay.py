"""Experience replay (Chaudhry et al.): each stage also trains on a small memory of those before."""

from dataclasses import dataclass, replace

import numpy as np

from peanobench.core.data import Batch, Floats, Space, subset
from peanobench.core.protocols import Lesson
from peanobench.core.randomness import stream
from peanobench.paradigms.lifelong.finetune import Finetune
from peanobench.paradigms.lifelong.life import Life, Stage


@dataclass(frozen=True)
class Replay(Finetune):
    """`share` of each batch comes from a memory of at most `memory` examples."""

    memory: int
    share: float

    def begin(self, space: Space, seed: int) -> Life:
        return Reservoir(self, space, seed)


class Reservoir(Life):
    """Each example draws a lot, and the lowest lots stay: an even sample of all that were seen."""

    def __init__(self, method: Replay, space: Space, seed: int) -> None:
        super().__init__(method.learner, space, seed)
        self._method = method
        self._kept: dict[int, tuple[Batch, Floats]] = {}

    def lesson(self, level: int, batch: Batch, hidden: int) -> Lesson:
        lesson, share = super().lesson(level, batch, hidden), self._method.share
        if not (self._kept and share):
            return lesson
        memory = {old: examples for old, (examples, _) in self._kept.items()}
        shares = {old: share * len(examples) / self._stored() for old, examples in memory.items()}
        return replace(lesson, data=memory | {level: batch}, shares=shares | {level: 1 - share})

    def remember(self, stage: Stage, batch: Batch) -> None:
        self._kept[stage.level] = batch, stream("replay", self.seed, stage.level).random(len(batch))
        drawn = np.sort(np.concatenate([[np.inf], *(lots for _, lots in self._kept.values())]))
        first_out = drawn[min(self._method.memory, len(drawn) - 1)]
        self._kept = {
            level: (subset(examples, stay), lots[stay])
            for level, (examples, lots) in self._kept.items()
            if len(stay := np.flatnonzero(lots < first_out))
        }

    def holdings(self) -> dict[str, int]:
        return super().holdings() | {"stored_examples": self._stored()}

    def _stored(self) -> int:
        return sum(len(examples) for examples, _ in self._kept.values())
