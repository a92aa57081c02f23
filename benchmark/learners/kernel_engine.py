"""Updates by the kernel. It takes one replica at a time, so none can affect another."""

from collections.abc import Mapping, Sequence

import numpy as np
import torch
from torch import Tensor

from peanobench.kernel.recurrent.layout import Layout
from peanobench.kernel.recurrent.training import Trainee, Workshop
from peanobench.learners.engine import Engine, Round
from peanobench.learners.network import weights_of
from peanobench.learners.replica import Replica
from peanobench.learners.settings import Training
from peanobench.models.denormals import flushing_denormals


class KernelEngine(Engine):
    def __init__(self, layout: Layout, replicas: Sequence[Replica], settings: Training) -> None:
        super().__init__()
        self.size = settings.batch_size
        length = max(each.pool.data.inputs.shape[1] for each in replicas)
        self.workshop = Workshop(layout, self.size, length)
        self.places = np.concatenate(
            [layout.places[name].ravel() for name in replicas[0].trainable]
        )
        rates = settings.learning_rate, settings.weight_decay, settings.clip_norm
        self.trainees = [
            Trainee.of(layout, weights_of(each.module), each.lesson.anchor, *rates)
            for each in replicas
        ]
        for row, trainee in enumerate(self.trainees):
            self.register_buffer(f"weights_{row}", torch.from_numpy(trainee.weights.all))
            self.register_buffer(f"optimiser_{row}", torch.from_numpy(trainee.optimiser.state))

    def optimiser(self) -> None:
        return None

    def advance(self, active: Mapping[int, Replica], done: int, updates: int) -> list[Round]:
        with flushing_denormals():
            return [self._advance(row, each, done, updates) for row, each in active.items()]

    def _advance(self, row: int, replica: Replica, done: int, updates: int) -> Round:
        drawn, trainee = replica.draw(updates * self.size), self.trainees[row]
        losses = self.workshop.train(trainee, done, *drawn, replica.emphasis)
        weights: Tensor = torch.from_numpy(trainee.weights.all.take(self.places))
        return Round(float(losses.mean.mean(dtype=float)), float(losses.worst.max()), weights)
