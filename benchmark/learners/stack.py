"""The Lightning module that trains many replicas as one, and stops each in its own time."""

import math
from collections.abc import Sequence

import numpy as np
import torch

from peanobench.core.protocols import State
from peanobench.learners.checkpoints import Resumable
from peanobench.learners.engine import Engine, Round
from peanobench.learners.replica import Replica
from peanobench.learners.settings import Training
from peanobench.models.readout import SURE

# The updates in one Lightning step, whose overhead would dwarf an update's cost.
ROUND = 50


class Stack(Resumable):
    """Trains `replicas`, and leaves the weights in their modules."""

    def __init__(self, engine: Engine, replicas: Sequence[Replica], settings: Training) -> None:
        super().__init__()
        self.automatic_optimization = False
        self.engine, self.settings = engine, settings
        self.rounds = math.ceil(settings.max_steps / ROUND)
        self.replicas, self.active = replicas, dict(enumerate(replicas))

    def configure_optimizers(self) -> torch.optim.Optimizer | None:
        return self.engine.optimiser()

    def training_step(self, number: int) -> None:
        """One round of updates, after which the replicas that fit may stop."""
        done, step = (number - 1) * ROUND, min(number * ROUND, self.settings.max_steps)
        rounds = self.engine.advance(self.active, done, step - done)
        for row, latest in zip(list(self.active), rounds, strict=True):
            self._review(row, step, latest)
        self.trainer.should_stop = not self.active

    def progress(self, steps: int) -> State:
        return {
            "active": list(self.active),
            "replicas": [each.progress() for each in self.replicas],
        }

    def resume(self, progress: State) -> None:
        self.active = {row: self.replicas[row] for row in progress["active"]}
        for replica, own in zip(self.replicas, progress["replicas"], strict=True):
            replica.resume(own)

    def _review(self, row: int, step: int, latest: Round) -> None:
        replica, checkpoint = self.active[row], (step, latest.weights)
        diverged = not (math.isfinite(latest.loss) and np.isfinite(latest.weights.numpy()).all())
        replica.steps.append(step)
        replica.losses.append(math.nan if diverged else latest.loss)
        if not diverged:
            replica.last_finite = checkpoint
        if diverged or step == self.settings.max_steps:
            replica.finish(replica.last_finite)
            del self.active[row]
        # Checking the whole training set is dear, so wait for a round without a mistake.
        elif latest.worst < SURE:
            if not self.settings.early_stop:
                replica.promising.append(checkpoint)
            elif replica.can_stop(checkpoint):
                del self.active[row]
