"""The base learner for stacks of blocks. A stack has a block for each level up to its lesson's."""

from collections.abc import Iterable, Sequence
from copy import deepcopy
from typing import Any

import numpy as np
import torch
from torch import Tensor

from peanobench.core.data import PAD, Batch, Space
from peanobench.core.protocols import AS_CONFIGURED, Hypothesis, Lesson, Outcome, Shape, State
from peanobench.core.randomness import stream
from peanobench.core.route import KERNEL, SINGLE, Route
from peanobench.learners.attempt import Attempt, until_fitted
from peanobench.learners.checkpoints import emphasis_state, resume_emphasis
from peanobench.learners.network import Network, load_weights
from peanobench.learners.pool import Pool
from peanobench.learners.settings import Attempts
from peanobench.models.architecture import shaped
from peanobench.models.blocks import BlockArchitecture, BlockStack
from peanobench.models.readout import readout_for


class BlockLearner:
    def __init__(self, model: BlockArchitecture, **settings: Any) -> None:
        self.model = model
        self.settings = Attempts(**settings)

    @property
    def route(self) -> Route:
        return Route(KERNEL if self.settings.compiles(self.model) else SINGLE, self.settings.device)

    def fit(self, space: Space, lessons: Sequence[Lesson]) -> list[Outcome[State]]:
        return [self._fit(space, lesson) for lesson in lessons]

    def load(self, space: Space, state: State, shape: Shape = AS_CONFIGURED) -> Network[BlockStack]:
        blocks = {name.split(".")[1] for name in state if name.startswith("blocks.")}
        stack = self.build(space, len(blocks), shape)
        load_weights(stack, state)
        return Network(stack, space)

    def untrained(self, space: Space, shape: Shape, level: int) -> BlockStack:
        """Without the kernel, since a user's own training may ask more of torch than a gradient."""
        return _fresh(shaped(self.model, shape), space, level)

    def build(self, space: Space, blocks: int, shape: Shape = AS_CONFIGURED) -> BlockStack:
        return _fresh(self.settings.as_run(shaped(self.model, shape)), space, blocks)

    def _fit(self, space: Space, lesson: Lesson) -> Outcome[State]:
        rng, pool = stream("base model", lesson.seed, *lesson.data), Pool(lesson)

        def new_attempt() -> Attempt:
            stack = self._first_weights(space, lesson)
            return StackTraining(stack, lesson, pool, self.settings, rng)

        return until_fitted(new_attempt, self.settings, rng, "base_model")

    def _first_weights(self, space: Space, lesson: Lesson) -> BlockStack:
        """A stack that is started from another grows by copies of its last block."""
        blocks = max(lesson.data)
        if lesson.start is None:
            return self.build(space, blocks, lesson.shape)
        stack = self.load(space, lesson.start, lesson.shape).module
        while len(stack.blocks) < blocks:
            stack.blocks.append(deepcopy(stack.blocks[-1]))
        return stack


def _fresh(model: BlockArchitecture, space: Space, blocks: int) -> BlockStack:
    return BlockStack(model, space, [model.block(space) for _ in range(blocks)], model.head(space))


class StackTraining(Attempt):
    def __init__(
        self,
        stack: BlockStack,
        lesson: Lesson,
        pool: Pool,
        settings: Attempts,
        rng: np.random.Generator,
    ) -> None:
        super().__init__(stack, settings, rng, stack.head if lesson.start is None else None)
        self.stack, self.lesson, self.pool = stack, lesson, pool
        self.emphasis = None if lesson.emphasis is None else lesson.emphasis()

    def loss(self) -> Tensor:
        """The mean over all scored positions of the batch."""
        drawn = self.pool.draw(self.rng, self.settings.batch_size)
        inputs, targets = self.tensor(drawn.inputs), self.tensor(drawn.targets)
        context = None if drawn.context is None else self.tensor(drawn.context)
        scores = self.stack.soft_scores(inputs, context, self.noise).movedim(-1, 1)
        losses = readout_for(self.stack.space).losses(scores, targets)
        scored = (targets != PAD).sum().clamp(min=1)
        if self.emphasis is not None:
            by_example = losses.detach().sum(dim=(1, 2)) * len(losses) / scored
            factors = self.emphasis(by_example.cpu().double().numpy(), drawn.levels)
            losses = losses * self.tensor(factors.astype(np.float32))[:, None, None]
        return losses.sum() / scored

    def on_before_optimizer_step(self, optimizer: torch.optim.Optimizer) -> None:
        if (anchor := self.lesson.anchor) is not None:
            for name, weights in self.stack.named_parameters():
                if weights.grad is not None and name in anchor.centre:
                    distance = weights.detach() - self.tensor(anchor.centre[name])
                    weights.grad += self.tensor(anchor.stiffness[name]) * distance
        super().on_before_optimizer_step(optimizer)

    def trials(self) -> Iterable[tuple[Hypothesis, Batch]]:
        network = Network(self.stack, self.stack.space)
        for level, batch in self.lesson.data.items():
            yield network.given(self.lesson.context, level), batch

    def report(self) -> dict[str, Any]:
        return {} if self.emphasis is None else self.emphasis.report()

    def progress(self, steps: int) -> State:
        return super().progress(steps) | {"emphasis": emphasis_state(self.emphasis)}

    def resume(self, progress: State) -> None:
        super().resume(progress)
        resume_emphasis(self.emphasis, progress["emphasis"])
