"""Updates by torch: for a GPU, for any model that the kernel lacks, and as the kernel's reference.

A replica must come out bit-identical whatever shares its stack. Torch rounds differently in the
scalar tail of a vectorised loop, and takes another path for a product of one matrix. So each
replica's weights and batch are padded to whole vectors, and a lone replica is computed twice.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.func import functional_call

from peanobench.core.data import PAD, Ints, Space
from peanobench.core.protocols import State
from peanobench.learners.engine import Engine, Round
from peanobench.learners.network import weights_of
from peanobench.learners.replica import Replica
from peanobench.learners.settings import Training
from peanobench.models.architecture import Stackable
from peanobench.models.readout import readout_for

# The floats in one turn of torch's widest loop: two AVX-512 vectors.
LANES = 32


class TorchEngine(Engine):
    """For `replicas` whose data share a shape.

    Without an `architecture` to compute them together, there is one replica, which runs itself.
    """

    centres: Tensor | None
    stiffness: Tensor | None

    def __init__(
        self,
        architecture: Stackable | None,
        space: Space,
        replicas: Sequence[Replica],
        settings: Training,
    ) -> None:
        super().__init__()
        self.architecture, self.space, self.settings = architecture, space, settings
        self.readout = readout_for(space)
        # As a part of this module, its buffers and frozen weights follow it to a GPU.
        self.alone = replicas[0].module if architecture is None else None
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

    def forward(self, rows: Tensor, inputs: Tensor, context: Tensor | None) -> Tensor:
        *parts, _ = self.weights.index_select(0, rows).split(self.sizes, dim=1)
        named = zip(self.shapes.items(), parts, strict=True)
        weights = {name: part.view(len(part), *shape) for (name, shape), part in named}
        if self.architecture is not None:
            return self.architecture.stacked(self.space, weights, inputs, context)
        assert self.alone is not None
        given = (each[0].movedim(-1, 0) for each in (inputs.long(), context) if each is not None)
        own = {name: part.squeeze(0) for name, part in weights.items()}
        scores: Tensor = functional_call(self.alone.train(), own, tuple(given))
        self.alone.eval()
        return scores.transpose(0, -1)[None]

    def advance(self, active: Mapping[int, Replica], done: int, updates: int) -> list[Round]:
        times = 2 if len(active) == 1 and self.architecture is not None else 1
        drawn = [each.draw(updates, self.settings.batch_size) for each in active.values()] * times
        rows = torch.tensor(list(active) * times, device=self.weights.device)
        inputs = self._by_update([each.inputs for each in drawn], PAD)
        targets = self._by_update([each.targets for each in drawn], PAD)
        given = [each.context for each in drawn if each.context is not None]
        contexts = self._by_update(given, 0) if given else [None] * len(inputs)
        levels = np.stack([each.levels for each in drawn], axis=1)
        # An example's loss is the mean over its scored positions.
        scored = (targets != PAD).view(*targets.shape[:2], -1, targets.shape[-1])
        shares = scored / (scored.sum(dim=2, keepdim=True).clamp(min=1) * self.settings.batch_size)
        batches = zip(inputs, contexts, targets, shares, levels, strict=True)
        replicas = list(active.values())
        losses = torch.stack([self._update(replicas, rows, *batch) for batch in batches])
        losses, shares, weights = (each.detach().cpu() for each in (losses, shares, self.weights))
        return [
            _round(losses[:, place].clone(), shares[:, place].clone(), weights[row].clone())
            for place, row in enumerate(active)
        ]

    def _rows(self, states: Iterable[State]) -> Tensor:
        rows = [np.concatenate([state[name].ravel() for name in self.shapes]) for state in states]
        return nn.functional.pad(torch.from_numpy(np.stack(rows)), (0, self.sizes[-1]))

    def _by_update(self, batches: Sequence[NDArray[Any]], padding: int) -> Tensor:
        """Each replica's (updates, batch, ...) as one (updates, replicas, ..., padded batch)."""
        stacked = torch.from_numpy(np.stack(batches, axis=1)).movedim(2, -1)
        missing = 0 if self.architecture is None else -stacked.shape[-1] % LANES
        padded = nn.functional.pad(stacked, (0, missing), value=padding)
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
        (gradients,) = torch.autograd.grad(total, self.weights)
        if self.centres is not None and self.stiffness is not None:
            gradients = gradients + self.stiffness * (self.weights.detach() - self.centres)
        norms = torch.linalg.vector_norm(gradients, dim=1, keepdim=True)
        self.weights.grad = gradients * (self.settings.clip_norm / (norms + 1e-6)).clamp(max=1)
        self._adam.step()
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


def _round(losses: Tensor, shares: Tensor, weights: Tensor) -> Round:
    return Round(float((losses * shares).sum()) / len(losses), float(losses.max()), weights)
