"""One base model in training: its data, its random stream and its history."""

from peanobench.core.data import Batch, Ints, Space, wrong_examples
from peanobench.core.protocols import Lesson
from peanobench.core.randomness import stream
from peanobench.learners.network import Network, load_weights, seeded_torch
from peanobench.models.architecture import Architecture


class Replica:
    def __init__(self, architecture: Architecture, space: Space, lesson: Lesson) -> None:
        self._rng = stream("base model", lesson.seed, *lesson.data)
        self.data = Batch.join(lesson.data.values())
        with seeded_torch(self._rng):
            self.module = architecture.build(space)
        if lesson.start is not None:
            load_weights(self.module, lesson.start)
        self.steps: list[int] = []
        self.losses: list[float] = []

    def draw(self, steps: int, batch_size: int) -> Ints:
        """Which examples each of the next `steps` batches holds."""
        return self._rng.integers(len(self.data), size=(steps, batch_size))

    def errors(self) -> int:
        """How many examples of the whole training set `module` gets wrong."""
        outputs = Network(self.module)(self.data.inputs)
        return int(wrong_examples(outputs, self.data.targets).sum())
