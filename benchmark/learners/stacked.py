"""The base learner that trains all its lessons side by side."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from torch import nn

from peanobench.core.data import Space
from peanobench.core.protocols import Lesson, Outcome, State
from peanobench.learners.network import Network, load_weights, weights_of
from peanobench.learners.replica import Replica
from peanobench.learners.settings import Training
from peanobench.learners.stack import Stack
from peanobench.learners.trainer import curve, train
from peanobench.models.architecture import Architecture

log = logging.getLogger(__name__)


class StackedLearner:
    def __init__(self, model: Architecture, **settings: Any) -> None:
        self.model = model
        self.settings = Training(**settings)

    def fit(self, space: Space, lessons: Sequence[Lesson]) -> list[Outcome[State]]:
        log.info("training base models: %d", len(lessons))
        replicas = [Replica(self.model, space, lesson) for lesson in lessons]
        # Padding a replica to a neighbour's length would change how its sums are rounded.
        by_shape = defaultdict(list)
        for replica in replicas:
            by_shape[replica.data.inputs.shape[1:], replica.data.targets.shape[1:]].append(replica)
        for group in by_shape.values():
            stack = Stack(self.model, space, group, self.settings)
            train(stack, stack.rounds, "base models", "round")
        return [_outcome(replica) for replica in replicas]

    def load(self, space: Space, state: State) -> Network[nn.Module]:
        module = self.model.build(space)
        load_weights(module, state)
        return Network(module, space)


def _outcome(replica: Replica) -> Outcome[State]:
    errors, examples, steps = replica.errors, len(replica.data), replica.steps[-1]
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
        },
        steps=steps,
        curves={"loss": curve(replica.losses, replica.steps)},
        snapshots=replica.snapshots(),
    )
