"""The Lightning module that trains many replicas as one.

A replica must come out bit-identical whatever shares its stack. Torch rounds differently in the
scalar tail of a vectorised loop, and takes another path for a product of one matrix. So each
replica's weights and batch are padded to whole vectors, and a lone replica is computed twice.
"""

import math
from collections.abc import Sequence

import numpy as np
import torch
from lightning.pytorch import LightningModule
from torch import Tensor, nn
from torch.nn.utils import parameters_to_vector

from peanobench.core.data import PAD, Ints, Space
from peanobench.learners.replica import Replica
from peanobench.learners.settings import Training
from peanobench.models.architecture import Architecture
from peanobench.models.readout import SURE, readout_for

# The floats in one turn of torch's widest loop: two AVX-512 vectors.
LANES = 32
# The updates in one Lightning step, whose overhead would rival an update's cost.
ROUND = 50


class Stack(LightningModule):
    """Trains `replicas`, whose data share a shape, and leaves the weights in their modules."""

    def __init__(
        self,
        architecture: Architecture,
        space: Space,
        replicas: Sequence[Replica],
        settings: Training,
    ) -> None:
        super().__init__()
        self.automatic_optimization = False
        self.architecture, self.space, self.settings = architecture, space, settings
        self.readout = readout_for(space)
        self.rounds = math.ceil(settings.max_steps / ROUND)
        self.active = dict(enumerate(replicas))
        self.shapes = {name: p.shape for name, p in replicas[0].module.named_parameters()}
        rows = torch.stack([parameters_to_vector(r.module.parameters()) for r in replicas])
        padding = -rows.shape[1] % LANES
        self.sizes = [*(shape.numel() for shape in self.shapes.values()), padding]
        self.weights = nn.Parameter(nn.functional.pad(rows.detach(), (0, padding)))

    def configure_optimizers(self) -> torch.optim.Optimizer:
        rate, decay = self.settings.learning_rate, self.settings.weight_decay
        return torch.optim.AdamW([self.weights], lr=rate, weight_decay=decay, fused=True)

    def forward(self, rows: Tensor, inputs: Tensor) -> Tensor:
        *parts, _ = self.weights.index_select(0, rows).split(self.sizes, dim=1)
        named = zip(self.shapes.items(), parts, strict=True)
        weights = {name: part.unflatten(1, shape) for (name, shape), part in named}
        return self.architecture.stacked(self.space, weights, inputs)

    def training_step(self, number: int) -> None:
        """One round of updates, after which the replicas that fit may stop."""
        step = min(number * ROUND, self.settings.max_steps)
        rows, inputs, targets = self._draw(step - (number - 1) * ROUND)
        # An example's loss is the mean over its scored positions.
        scored = (targets != PAD).view(*targets.shape[:2], -1, targets.shape[-1])
        shares = scored / (scored.sum(dim=2, keepdim=True).clamp(min=1) * self.settings.batch_size)
        losses = torch.stack(
            [self._update(rows, *batch) for batch in zip(inputs, targets, shares, strict=True)]
        )
        for place, row in enumerate(list(self.active)):
            self._review(row, step, losses[:, place].clone(), shares[:, place].clone())
        self.trainer.should_stop = not self.active

    def _draw(self, updates: int) -> tuple[Tensor, Tensor, Tensor]:
        """The rows to compute, with their inputs and targets for each update."""
        size = self.settings.batch_size
        drawn = [(row, *replica.draw(updates, size)) for row, replica in self.active.items()]
        rows, inputs, targets = zip(*(drawn * 2 if len(drawn) == 1 else drawn), strict=True)
        return torch.tensor(rows), _by_update(inputs), _by_update(targets)

    def _update(self, rows: Tensor, inputs: Tensor, targets: Tensor, shares: Tensor) -> Tensor:
        """Returns the losses by (replica, position, example)."""
        losses = self.readout.losses(self(rows, inputs), targets).view_as(shares)
        # A sum over replicas, so that each gets the gradient that it would have alone.
        total = (losses * shares)[: len(self.active)].sum()
        (gradients,) = torch.autograd.grad(total, self.weights)
        norms = torch.linalg.vector_norm(gradients, dim=1, keepdim=True)
        self.weights.grad = gradients * (self.settings.clip_norm / (norms + 1e-6)).clamp(max=1)
        self.trainer.optimizers[0].step()
        return losses.detach()

    def _review(self, row: int, step: int, losses: Tensor, shares: Tensor) -> None:
        replica = self.active[row]
        replica.steps.append(step)
        replica.losses.append(float((losses * shares).sum()) / len(losses))
        # A copy, since AdamW goes on moving the rows of replicas that have stopped.
        checkpoint = step, self.weights[row].detach().clone()
        if step == self.settings.max_steps:
            replica.finish(checkpoint)
        # Checking the whole training set is dear, so wait for a round without a mistake.
        elif losses.max() < SURE:
            if not self.settings.early_stop:
                replica.promising.append(checkpoint)
            elif replica.can_stop(checkpoint):
                del self.active[row]


def _by_update(batches: Sequence[Ints]) -> Tensor:
    """Each replica's (updates, batch, ...) as one (updates, replicas, ..., padded batch)."""
    stacked = torch.from_numpy(np.stack(batches, axis=1)).movedim(2, -1)
    return nn.functional.pad(stacked, (0, -stacked.shape[-1] % LANES), value=PAD).contiguous()
