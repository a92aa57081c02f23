"""The base learner for stacks of blocks. A stack has a block for each level up to its lesson's."""

from collections.abc import Iterable, Sequence
from copy import deepcopy
from typing import Any

import numpy as np
from torch import Tensor

from peanobench.core.data import Batch, Space
from peanobench.core.protocols import Lesson, Outcome, State
from peanobench.core.randomness import stream
from peanobench.learners.attempt import Attempt, until_fitted
from peanobench.learners.network import Network, load_weights
from peanobench.learners.settings import Attempts
from peanobench.models.blocks import BlockArchitecture, BlockStack


class BlockLearner:
    def __init__(self, model: BlockArchitecture, **settings: Any) -> None:
        self.model = model
        self.settings = Attempts(**settings)

    def fit(self, space: Space, lessons: Sequence[Lesson]) -> list[Outcome[State]]:
        return [self._fit(space, lesson) for lesson in lessons]

    def load(self, space: Space, state: State) -> Network[BlockStack]:
        blocks = {name.split(".")[1] for name in state if name.startswith("blocks.")}
        stack = self.build(space, len(blocks))
        load_weights(stack, state)
        return Network(stack, space)

    def build(self, space: Space, blocks: int) -> BlockStack:
        fresh = [self.model.block(space) for _ in range(blocks)]
        return BlockStack(self.model, space, fresh, self.model.head(space))

    def _fit(self, space: Space, lesson: Lesson) -> Outcome[State]:
        rng, data = (
            stream("base model", lesson.seed, *lesson.data),
            Batch.join(lesson.data.values()),
        )

        def new_attempt() -> Attempt:
            stack = self._first_weights(space, lesson)
            return StackTraining(stack, data, self.settings, rng, fresh=lesson.start is None)

        return until_fitted(new_attempt, self.settings, rng, "base_model")

    def _first_weights(self, space: Space, lesson: Lesson) -> BlockStack:
        """A stack that is started from another grows by copies of its last block."""
        if lesson.start is None:
            return self.build(space, max(lesson.data))
        stack = self.load(space, lesson.start).module
        while len(stack.blocks) < max(lesson.data):
            stack.blocks.append(deepcopy(stack.blocks[-1]))
        return stack


class StackTraining(Attempt):
    def __init__(
        self,
        stack: BlockStack,
        data: Batch,
        settings: Attempts,
        rng: np.random.Generator,
        fresh: bool,
    ) -> None:
        super().__init__(stack, settings, rng, new_head=stack.head if fresh else None)
        self.stack, self.data = stack, data

    def loss(self) -> Tensor:
        return self.label_loss(self.stack.bare(), self.stack.stacked(), self.data)

    def trials(self) -> Iterable[tuple[BlockStack, Batch]]:
        return [(self.stack, self.data)]
