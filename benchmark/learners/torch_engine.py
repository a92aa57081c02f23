"""What the two engines that torch computes have in common: the weights, and their update."""

from collections.abc import Iterable, Sequence

import numpy as np
import torch
from torch import Tensor, nn

from peanobench.core.data import Space
from peanobench.core.protocols import State
from peanobench.learners.engine import Engine, Round
from peanobench.learners.network import weights_of
from peanobench.learners.replica import Replica
from peanobench.learners.settings import Training
from peanobench.models.readout import readout_for

# The floats in one turn of torch's widest loop: two AVX-512 vectors.
LANES = 32


class TorchEngine(Engine):
    """A replica's weights are a row of one tensor, padded to whole vectors."""

    centres: Tensor | None
    stiffness: Tensor | None

    def __init__(self, space: Space, replicas: Sequence[Replica], settings: Training) -> None:
        super().__init__()
        self.space, self.readout, self.settings = space, readout_for(space), settings
        self.shapes = {name: each.shape for name, each in replicas[0].trainable.items()}
        sizes = [shape.numel() for shape in self.shapes.values()]
        self.sizes = [*sizes, -sum(sizes) % LANES]
        self.weights = nn.Parameter(self._rows(weights_of(each.module) for each in replicas))
        anchors = [each.lesson.anchor for each in replicas if each.lesson.anchor is not None]
        for name, part in ("centres", "centre"), ("stiffness", "stiffness"):
            rows = self._rows(getattr(each, part) for each in anchors) if anchors else None
            self.register_buffer(name, rows, persistent=False)

    def optimiser(self) -> torch.optim.Optimizer:
        rate, decay = self.settings.learning_rate, self.settings.weight_decay
        self._adam = torch.optim.AdamW([self.weights], lr=rate, weight_decay=decay, fused=True)
        return self._adam

    def descend(self, gradients: Tensor) -> None:
        if self.centres is not None and self.stiffness is not None:
            gradients = gradients + self.stiffness * (self.weights.detach() - self.centres)
        norms = torch.linalg.vector_norm(gradients, dim=1, keepdim=True)
        self.weights.grad = gradients * (self.settings.clip_norm / (norms + 1e-6)).clamp(max=1)
        self._adam.step()

    def shares(self, scored: Tensor, positions: int) -> Tensor:
        """Of a batch's loss. An example's is the mean over its scored `positions`, an axis."""
        counts = scored.sum(dim=positions, keepdim=True).clamp(min=1)
        return scored / (counts * self.settings.batch_size)

    def _rows(self, states: Iterable[State]) -> Tensor:
        rows = [np.concatenate([state[name].ravel() for name in self.shapes]) for state in states]
        return nn.functional.pad(torch.from_numpy(np.stack(rows)), (0, self.sizes[-1]))


def round_of(losses: Tensor, shares: Tensor, weights: Tensor) -> Round:
    """From one replica's part of each, with the updates along the first axis."""
    # A sum is rounded by where its numbers lie, and a copy lies the same in any stack.
    losses, shares, weights = (each.detach().cpu().clone() for each in (losses, shares, weights))
    return Round(float((losses * shares).sum()) / len(losses), float(losses.max()), weights)
