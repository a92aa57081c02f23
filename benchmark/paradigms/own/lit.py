"""A user's ordinary LightningModule as a method: one seed at a time, on all the levels pooled."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import torch
from lightning.pytorch import Callback, LightningModule, Trainer
from torch import Tensor, nn

from peanobench.core.data import Batch, Levels, Space, subset, wrong_examples
from peanobench.core.protocols import AS_CONFIGURED, Lesson, Outcome, Solution, State
from peanobench.core.randomness import stream
from peanobench.core.route import SINGLE, Route
from peanobench.learners.network import (
    Network,
    NetworkLearner,
    load_weights,
    seeded_torch,
    weights_of,
)
from peanobench.learners.pool import Pool
from peanobench.learners.trainer import curve, train_on
from peanobench.paradigms.erm import OneModel

REVIEW_STEPS = 50
GLANCE_EXAMPLES = 200


class Examples(NamedTuple):
    inputs: Tensor
    targets: Tensor
    levels: Tensor


@dataclass(frozen=True)
class LitMethod:
    """`make` takes the configured model's network."""

    learner: NetworkLearner
    make: Callable[[nn.Module], LightningModule]

    @property
    def route(self) -> Route:
        return Route(SINGLE, self.learner.settings.device)

    def fit(self, space: Space, data: Mapping[int, Levels]) -> dict[int, Outcome[Solution]]:
        return {seed: self._fit(space, Lesson(seed, data[seed])) for seed in data}

    def load(self, space: Space, state: State) -> Solution:
        module = self._untrained(space, state["depth"])
        load_weights(module, state["weights"])
        return OneModel(Network(module, space), state)

    def _untrained(self, space: Space, depth: int) -> LightningModule:
        return self.make(self.learner.untrained(space, AS_CONFIGURED, depth))

    def _fit(self, space: Space, lesson: Lesson) -> Outcome[Solution]:
        rng, pool = stream("own module", lesson.seed), Pool(lesson)
        settings, depth = self.learner.settings, max(lesson.data)

        def draw() -> Examples:
            drawn = pool.draw(rng, settings.batch_size)
            return Examples(*(torch.from_numpy(each).long() for each in drawn[:3]))

        with seeded_torch(rng):
            module = self._untrained(space, depth).train()
            review = Review(space, pool.data, settings.early_stop, weights_of(module))
            train_on(module, draw, settings, review)
        diverged = not all(map(math.isfinite, review.losses[-1:]))
        weights = review.last_finite if diverged else weights_of(module)
        solution = self.load(space, {"depth": depth, "weights": weights})
        errors = int(wrong_examples(solution.at(None)(pool.data.inputs), pool.data.targets).sum())
        steps = review.steps
        reason = f"{errors:,} of {len(pool):,} training examples are wrong at step {steps:,}"
        return Outcome(
            solution,
            failed_stage="base_model" if errors else None,
            reason=reason if errors else None,
            report={"steps": steps, "examples": len(pool), "errors": errors},
            steps=steps,
            curves={"loss": curve(review.losses, range(1, steps + 1))} if review.losses else {},
        )


class Review(Callback):
    """Notes the loss, and stops once that is not finite or no training example is wrong."""

    def __init__(self, space: Space, data: Batch, early_stop: bool, start: State) -> None:
        self._space, self._early_stop, self.last_finite = space, early_stop, start
        # Checking the whole training set is dear, so a few examples go first.
        spread = np.linspace(0, len(data) - 1, GLANCE_EXAMPLES).astype(int)
        self._sets = subset(data, spread), data
        self.steps, self.losses = 0, list[float]()

    def on_train_batch_end(
        self, trainer: Trainer, pl_module: LightningModule, outputs: Any, batch: Any, batch_idx: int
    ) -> None:
        self.steps += 1
        if outputs and "loss" in outputs:
            self.losses.append(float(outputs["loss"]))
        if not all(map(math.isfinite, self.losses[-1:])):
            trainer.should_stop = True
        elif self.steps % REVIEW_STEPS == 0:
            if all(each.isfinite().all() for each in pl_module.parameters()):
                self.last_finite = weights_of(pl_module)
            trainer.should_stop |= self._early_stop and self._fits(pl_module)

    def _fits(self, module: LightningModule) -> bool:
        network = Network(module, self._space)
        wrong = (wrong_examples(network(each.inputs), each.targets).any() for each in self._sets)
        fits = not any(wrong)
        module.train()
        return fits
