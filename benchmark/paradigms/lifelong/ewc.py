"""Elastic weight consolidation (Kirkpatrick et al.): weights that mattered before resist change."""

from dataclasses import dataclass, replace

import numpy as np

from peanobench.core.data import Batch, Space, subset
from peanobench.core.protocols import Anchor, Lesson
from peanobench.core.randomness import stream
from peanobench.learners.fisher import fisher_information
from peanobench.learners.resizing import Resizing
from peanobench.paradigms.lifelong.finetune import Finetune
from peanobench.paradigms.lifelong.life import Life, Stage, size_of


@dataclass(frozen=True)
class Ewc(Finetune):
    penalty: float
    fisher_examples: int

    def begin(self, space: Space, seed: int) -> Life:
        return Consolidation(self, space, seed)


class Consolidation(Life):
    """Each earlier stage pulls towards its own weights. Those pulls add up to one, kept here."""

    def __init__(self, method: Ewc, space: Space, seed: int) -> None:
        super().__init__(method.learner, space, seed)
        self._method = method
        self._anchor: Anchor | None = None

    def lesson(self, level: int, batch: Batch, hidden: int) -> Lesson:
        lesson = super().lesson(level, batch, hidden)
        return replace(lesson, anchor=self._anchor)

    def remember(self, stage: Stage, batch: Batch) -> None:
        rng = stream("fisher information", self.seed, stage.level)
        examples = subset(batch, rng.permutation(len(batch))[: self._method.fisher_examples])
        network = self.learner.load(self.space, stage.weights, stage.shape)
        information = fisher_information(network, examples, rng)
        self.work += len(examples)
        stiffness = {name: self._method.penalty * each for name, each in information.items()}
        latest = Anchor(stage.weights, stiffness)
        self._anchor = latest if self._anchor is None else combined(self._anchor, latest)

    def resize(self, resizing: Resizing) -> None:
        if (old := self._anchor) is not None:
            self._anchor = Anchor(resizing.padded(old.centre), resizing.padded(old.stiffness))

    def holdings(self) -> dict[str, int]:
        return super().holdings() | {"stored_numbers": 2 * size_of(self.stages[-1].weights)}


def combined(first: Anchor, second: Anchor) -> Anchor:
    """The anchor whose pull is the sum of theirs."""
    # A stack of blocks has gained weights since the first.
    centre, stiffness = dict(second.centre), dict(second.stiffness)
    for name, old in first.centre.items():
        stiffness[name] = first.stiffness[name] + second.stiffness[name]
        share = second.stiffness[name] / np.where(stiffness[name] > 0, stiffness[name], 1)
        centre[name] = old + share * (second.centre[name] - old)
    return Anchor(centre, stiffness)
