"""One seed's way through the stages, and all that it carries from one to the next."""

from dataclasses import dataclass
from typing import Self

from peanobench.core.data import Batch, Space
from peanobench.core.protocols import Lesson, Outcome, Shape, State
from peanobench.core.randomness import stream
from peanobench.learners.network import NetworkLearner, seeded_torch, weights_of
from peanobench.learners.resizing import Resizing


@dataclass(frozen=True)
class Stage:
    level: int
    shape: Shape
    weights: State

    @classmethod
    def of(cls, stored: State) -> Self:
        return cls(stored["level"], Shape(**stored["shape"]), stored["weights"])


class Life:
    """Carries the weights and nothing else. `work` counts examples that gave a gradient."""

    def __init__(self, learner: NetworkLearner, space: Space, seed: int) -> None:
        self.learner, self.space, self.seed = learner, space, seed
        self.stages: list[Stage] = []
        self.work = 0

    def lesson(self, level: int, batch: Batch, hidden: int) -> Lesson:
        shape, start = Shape(hidden), None
        if self.stages:
            start, before = self.stages[-1].weights, self.stages[-1].shape.hidden
            if before is not None and before != hidden:
                with seeded_torch(stream("new units", self.seed, level)):
                    untrained = weights_of(self.learner.untrained(self.space, shape, level))
                resizing = Resizing(start, before, untrained, hidden)
                start = resizing.weights(start)
                self.resize(resizing)
        return Lesson(self.seed, {level: batch}, start, shape=shape)

    def learned(self, level: int, lesson: Lesson, outcome: Outcome[State]) -> dict[str, int | None]:
        """Close a stage. Returns the resources that have been used up to now."""
        self.stages.append(Stage(level, lesson.shape, outcome.value))
        self.work += outcome.steps * self.learner.settings.batch_size
        self.remember(self.stages[-1], lesson.data[level])
        return {"hidden": lesson.shape.hidden, **self.holdings(), "work": self.work}

    def remember(self, stage: Stage, batch: Batch) -> None:
        """Take what later stages need from this one, whose data they will not see."""

    def resize(self, resizing: Resizing) -> None:
        """Give what was remembered the new shapes of the weights."""

    def holdings(self) -> dict[str, int]:
        """`stored_numbers` are those that are neither parameters nor examples."""
        parameters = size_of(self.stages[-1].weights)
        return {"parameters": parameters, "stored_examples": 0, "stored_numbers": 0}


def size_of(weights: State) -> int:
    return sum(array.size for array in weights.values())
