"""Experience replay."""

from dataclasses import dataclass, field, replace

import numpy as np

from peanobench import Batch, Learner, stream
from peanobench.data import Floats, subset
from peanobench.methods import Finetune, Stage
from peanobench.training import TrainRequest


@dataclass(kw_only=True)
class Replay(Finetune):
    """Finetuning that also trains on a small memory of earlier levels (Chaudhry et al., 2019).

        loss = (1 - share) * mean loss on the new level + share * mean loss on the memory

    The memory is an even sample of all the examples so far: each example draws a random key, and
    those with the lowest keys stay.

    Args:
        memory: The most examples that it keeps.
        share: The part of each batch that comes from the memory, on average.
    """

    memory: int
    share: float
    kept: dict[int, tuple[Batch, Floats]] = field(default_factory=dict, init=False)
    """For each earlier level, its examples in the memory and their keys."""

    def request(self, learner: Learner, level: int, batch: Batch, hidden: int) -> TrainRequest:
        request = super().request(learner, level, batch, hidden)
        if not (self.kept and self.share):
            return request
        old = {earlier: examples for earlier, (examples, _) in self.kept.items()}
        weights = {each: self.share * len(old[each]) / self._stored() for each in old}
        options = replace(request.options, level_weights=weights | {level: 1 - self.share})
        return replace(request, data=old | {level: batch}, options=options)

    def after_stage(self, learner: Learner, stage: Stage, batch: Batch) -> None:
        rng = stream("replay", learner.seed, stage.level)
        self.kept[stage.level] = batch, rng.random(len(batch))
        drawn = np.sort(np.concatenate([[np.inf], *(keys for _, keys in self.kept.values())]))
        first_out = drawn[min(self.memory, len(drawn) - 1)]
        self.kept = {
            level: (subset(examples, stay), keys[stay])
            for level, (examples, keys) in self.kept.items()
            if len(stay := np.flatnonzero(keys < first_out))
        }

    def resources(self) -> dict[str, int]:
        return super().resources() | {"stored_examples": self._stored()}

    def _stored(self) -> int:
        return sum(len(examples) for examples, _ in self.kept.values())
