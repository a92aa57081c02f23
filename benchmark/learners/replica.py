"""One base model in training: its data, its random stream and its history."""

from collections import deque
from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils import parameters_to_vector, vector_to_parameters

from peanobench.core.data import Space
from peanobench.core.protocols import Lesson, State
from peanobench.core.randomness import stream
from peanobench.learners.checkpoints import emphasis_state, resume_emphasis
from peanobench.learners.network import (
    Network,
    device_of,
    errors_by_part,
    load_weights,
    seeded_torch,
    weights_of,
)
from peanobench.learners.pool import Drawn, Pool
from peanobench.models.architecture import Architecture

Checkpoint = tuple[int, Tensor]
"""A step, and the weights after it as one vector."""

CHECKPOINTS = 10


class Replica:
    def __init__(self, architecture: Architecture, space: Space, lesson: Lesson) -> None:
        self._rng = stream("base model", lesson.seed, *lesson.data)
        self.lesson, self.pool = lesson, Pool(lesson)
        self.emphasis = None if lesson.emphasis is None else lesson.emphasis()
        with seeded_torch(self._rng):
            self.module = architecture.build(space)
        named = self.module.named_parameters()
        self.trainable = {name: each for name, each in named if each.requires_grad}
        self._network = Network(self.module, space)
        if lesson.start is not None:
            load_weights(self.module, lesson.start)
        self.steps: list[int] = []
        self.losses: list[float] = []
        self.promising: deque[Checkpoint] = deque(maxlen=CHECKPOINTS + lesson.snapshots)
        self._snapshots = lesson.snapshots
        self.kept_step, self.errors = 0, len(self.pool)
        self.last_finite: Checkpoint = 0, self._vector()

    def draw(self, *size: int) -> Drawn:
        """The next examples. They are the same whatever axes `size` lays them along."""
        return self.pool.draw(self._rng, *size)

    def fits(self, checkpoint: Checkpoint) -> bool:
        """Put these weights in `module`. True if they make no error on the whole training set."""
        self._adopt(checkpoint)
        return not any(self._errors())

    def can_stop(self, checkpoint: Checkpoint) -> bool:
        """True if these weights fit, and enough earlier ones did to serve as snapshots."""
        if self.fits(checkpoint):
            self.promising.append(checkpoint)
        if done := len(self.promising) > self._snapshots:
            self.errors = 0
        return done

    def finish(self, last: Checkpoint) -> None:
        """A fit comes and goes as training runs on. Keep the latest that fits, or else the last."""
        self.errors = 0
        if not any(map(self.fits, [last, *reversed(self.promising)])):
            self._adopt(last)
            self.errors = sum(self._errors())

    def snapshots(self) -> list[State]:
        """The latest weights that fit, before those that were kept."""
        if not self._snapshots:
            return []
        kept = self.kept_step, self._vector()
        earlier = [checkpoint for checkpoint in self.promising if checkpoint[0] < self.kept_step]
        fits = [weights_of(self.module) for checkpoint in earlier if self.fits(checkpoint)]
        self._adopt(kept)
        return fits[-self._snapshots :]

    def progress(self) -> State:
        """A copy of all that training has changed."""
        checkpoints = self.last_finite, *self.promising
        return {
            "rng": self._rng.bit_generator.state,
            "emphasis": emphasis_state(self.emphasis),
            "weights": weights_of(self.module),
            "history": [np.array(self.steps), np.array(self.losses)],
            "kept": [self.kept_step, self.errors],
            "checkpoints": [[step, weights.numpy().copy()] for step, weights in checkpoints],
        }

    def resume(self, progress: State) -> None:
        self._rng.bit_generator.state = progress["rng"]
        resume_emphasis(self.emphasis, progress["emphasis"])
        load_weights(self.module, progress["weights"])
        self.steps, self.losses = (each.tolist() for each in progress["history"])
        self.kept_step, self.errors = progress["kept"]
        self.last_finite, *promising = (
            (step, torch.tensor(weights)) for step, weights in progress["checkpoints"]
        )
        self.promising.extend(promising)

    def _adopt(self, checkpoint: Checkpoint) -> None:
        self.kept_step, weights = checkpoint
        vector_to_parameters(weights.to(device_of(self.module)), self.trainable.values())

    def _errors(self) -> Iterator[int]:
        """The highest level goes first, as the likeliest to have one."""
        for level, batch in reversed(list(self.lesson.data.items())):
            yield from errors_by_part(self._network.given(self.lesson.context, level), batch)

    def _vector(self) -> Tensor:
        return parameters_to_vector(self.trainable.values()).detach().cpu()
