"""The base learner that trains all its lessons side by side, if its model can be stacked."""

import logging
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from torch import nn

from peanobench.core.data import Space
from peanobench.core.protocols import AS_CONFIGURED, Lesson, Outcome, Shape, State
from peanobench.core.randomness import stream
from peanobench.core.route import KERNEL, SINGLE, STACKED, Route
from peanobench.learners.network import Network, load_weights, seeded_torch, weights_of
from peanobench.learners.replica import Replica
from peanobench.learners.settings import Training
from peanobench.learners.single_engine import SingleEngine
from peanobench.learners.stack import Stack
from peanobench.learners.stacked_engine import StackedEngine
from peanobench.learners.trainer import curve, train
from peanobench.models.architecture import Architecture, Fusable, Stackable, shaped

log = logging.getLogger(__name__)


class StackedLearner:
    def __init__(self, model: Architecture, **settings: Any) -> None:
        self.model = model
        self.settings = Training(**settings)

    @property
    def route(self) -> Route:
        by_torch = STACKED if isinstance(self.model, Stackable) else SINGLE
        return Route(
            KERNEL if self.settings.compiles(self.model) else by_torch, self.settings.device
        )

    def fit(self, space: Space, lessons: Sequence[Lesson]) -> list[Outcome[State]]:
        log.info("training base models: %d", len(lessons))
        replicas = [Replica(self._shaped(each.shape), space, each) for each in lessons]
        for stack in self._stacks(space, replicas):
            # For dropout and the like, which only a model that trains alone may have.
            lesson = stack.replicas[0].lesson
            with seeded_torch(stream("noise", lesson.seed, *lesson.data)):
                train(stack, stack.rounds, "base models", "round", self.settings.device)
        return [_outcome(replica) for replica in replicas]

    def load(self, space: Space, state: State, shape: Shape = AS_CONFIGURED) -> Network[nn.Module]:
        module = self._shaped(shape).build(space)
        load_weights(module, state)
        return Network(module, space)

    def untrained(self, space: Space, shape: Shape, level: int) -> nn.Module:
        return shaped(self.model, shape).build(space)

    def _stacks(self, space: Space, replicas: Sequence[Replica]) -> Iterator[Stack]:
        alike, settings = defaultdict(list), self.settings
        for replica in replicas:
            data, lesson = replica.pool.data, replica.lesson
            # Padding a replica to a neighbour's length would change how its sums are rounded.
            sizes = data.inputs.shape[1:], data.targets.shape[1:]
            alike[sizes, lesson.shape, lesson.anchor is None].append(replica)
        for (_, shape, _), group in alike.items():
            model = shaped(self.model, shape)
            if isinstance(model, Fusable) and settings.compiles(model):
                # Numba is slow to import, so only a model that uses it pays.
                from peanobench.learners.kernel_engine import KernelEngine

                yield Stack(KernelEngine(model.layout(space), group, settings), group, settings)
            elif isinstance(model, Stackable):
                yield Stack(StackedEngine(model, space, group, settings), group, settings)
            else:
                for each in group:
                    yield Stack(SingleEngine(space, each, settings), [each], settings)

    def _shaped(self, shape: Shape) -> Architecture:
        return self.settings.as_run(shaped(self.model, shape))


def _outcome(replica: Replica) -> Outcome[State]:
    errors, examples, steps = replica.errors, len(replica.pool), replica.steps[-1]
    reason = f"{errors:,} of {examples:,} training examples are wrong at step {steps:,}"
    return Outcome(
        weights_of(replica.module),
        failed_stage="base_model" if errors else None,
        reason=reason if errors else None,
        report={
            "steps": steps,
            "kept_step": replica.kept_step,
            "examples": examples,
            "errors": errors,
            "parameters": sum(parameter.numel() for parameter in replica.module.parameters()),
            **({} if replica.emphasis is None else replica.emphasis.report()),
        },
        steps=steps,
        curves={"loss": curve(replica.losses, replica.steps)},
        snapshots=replica.snapshots(),
    )
