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
        self.errors = len(self.data)

    def draw(self, updates: int, batch_size: int) -> tuple[Ints, Ints]:
        """The inputs and targets of the next `updates` batches."""
        picks = self._rng.integers(len(self.data), size=(updates, batch_size))
        return self.data.inputs[picks], self.data.targets[picks]

    def check(self) -> bool:
        """Count the `errors` of `module` on the whole training set. True if there are none."""
        outputs = Network(self.module)(self.data.inputs)
        self.errors = int(wrong_examples(outputs, self.data.targets).sum())
        return self.errors == 0
