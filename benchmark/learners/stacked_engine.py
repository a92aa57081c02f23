"""Many replicas in one pass of torch: the path for a GPU, and the kernel's reference.

A replica must come out bit-identical whatever shares its stack. Torch rounds differently in the
scalar tail of a vectorised loop, and takes another path for a product of one matrix. So each
replica's weights and batch are padded to whole vectors, and a lone replica is computed twice.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from peanobench.core.data import PAD, Ints, Space
from peanobench.learners.engine import Round
from peanobench.learners.replica import Replica
from peanobench.learners.settings import Training
from peanobench.learners.torch_engine import LANES, TorchEngine, round_of
from peanobench.models.architecture import Stackable


class StackedEngine(TorchEngine):
    """For `replicas` whose data share a shape."""

    def __init__(
        self, architecture: Stackable, space: Space, replicas: Sequence[Replica], settings: Training
    ) -> None:
        super().__init__(space, replicas, settings)
        self.architecture = architecture

    def forward(self, rows: Tensor, inputs: Tensor, context: Tensor | None) -> Tensor:
        *parts, _ = self.weights.index_select(0, rows).split(self.sizes, dim=1)
        named = zip(self.shapes.items(), parts, strict=True)
        weights = {name: part.view(len(part), *shape) for (name, shape), part in named}
        return self.architecture.stacked(self.space, weights, inputs, context)

    def advance(self, active: Mapping[int, Replica], done: int, updates: int) -> list[Round]:
        replicas, times = list(active.values()), 2 if len(active) == 1 else 1
        drawn = [each.draw(updates, self.settings.batch_size) for each in replicas] * times
        rows = torch.tensor(list(active) * times, device=self.weights.device)
        inputs = self._by_update([each.inputs for each in drawn], PAD)
        targets = self._by_update([each.targets for each in drawn], PAD)
        given = [each.context for each in drawn if each.context is not None]
        contexts = self._by_update(given, 0) if given else [None] * len(inputs)
        levels = np.stack([each.levels for each in drawn], axis=1)
        shares = self.shares((targets != PAD).view(*targets.shape[:2], -1, targets.shape[-1]), 2)
        batches = zip(inputs, contexts, targets, shares, levels, strict=True)
        losses = torch.stack([self._update(replicas, rows, *batch) for batch in batches])
        return [
            round_of(losses[:, place], shares[:, place], self.weights[row])
            for place, row in enumerate(active)
        ]

    def _by_update(self, batches: Sequence[NDArray[Any]], padding: int) -> Tensor:
        """Each replica's (updates, batch, ...) as one (updates, replicas, ..., padded batch)."""
        stacked = torch.from_numpy(np.stack(batches, axis=1)).movedim(2, -1)
        padded = nn.functional.pad(stacked, (0, -stacked.shape[-1] % LANES), value=padding)
        return padded.contiguous().to(self.weights.device)

    def _update(
        self,
        replicas: Sequence[Replica],
        rows: Tensor,
        inputs: Tensor,
        context: Tensor | None,
        targets: Tensor,
        shares: Tensor,
        levels: Ints,
    ) -> Tensor:
        """Returns the losses by (replica, position, example)."""
        losses = self.readout.losses(self(rows, inputs, context), targets).reshape_as(shares)
        # A sum over replicas, so that each gets the gradient that it would have alone.
        total = self._emphasised(replicas, (losses * shares)[: len(replicas)], levels).sum()
        self.descend(*torch.autograd.grad(total, self.weights))
        return losses.detach()

    def _emphasised(self, replicas: Sequence[Replica], terms: Tensor, levels: Ints) -> Tensor:
        if all(replica.emphasis is None for replica in replicas):
            return terms
        size, values = self.settings.batch_size, terms.detach().cpu().numpy()
        factors = np.ones((len(terms), 1, terms.shape[2]), dtype=np.float32)
        for place, replica in enumerate(replicas):
            if replica.emphasis is not None:
                losses = size * values[place, :, :size].sum(axis=0, dtype=float)
                factors[place, 0, :size] = replica.emphasis(losses, levels[place])
        return terms * torch.from_numpy(factors).to(terms.device)
