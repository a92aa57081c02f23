"""What a backend must do, and what those that run on torch have in common."""

import sys
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from peanobench.config.schema import TrainConfig
from peanobench.data import Ints, State
from peanobench.models.readout import readout_for
from peanobench.training.network import weights_of
from peanobench.training.objective import RunningObjective
from peanobench.training.optimizers import make_optimizer
from peanobench.training.replica import Replica

# The floats in one turn of torch's widest loop: two AVX-512 vectors.
LANES = 32


class ChunkResult(NamedTuple):
    """How one replica did in a chunk of updates. `worst_loss` is the highest at any position."""

    loss: float
    worst_loss: float
    weights: Tensor


class Backend(nn.Module, ABC):
    """All that it changes is in its `state_dict` or its optimiser's, for a checkpoint to hold."""

    @abstractmethod
    def optimizer(self) -> torch.optim.Optimizer | None:
        """Make its optimiser, or give None if that is not one of torch's."""

    @abstractmethod
    def update(self, active: Mapping[int, Replica], done: int, updates: int) -> list[ChunkResult]:
        """Make `updates` more updates, after those `done`, to the replicas in the `active` rows."""


class TorchBackend(Backend):
    """Keeps each replica's weights as a row of one tensor, padded to whole vectors."""

    centers: Tensor | None
    importances: Tensor | None

    def __init__(self, replicas: Sequence[Replica], config: TrainConfig) -> None:
        super().__init__()
        self.space, self.config = replicas[0].request.learner.space, config
        self.readout = readout_for(self.space)
        self.shapes = {name: each.shape for name, each in replicas[0].trainable.items()}
        self.padding = -sum(shape.numel() for shape in self.shapes.values()) % LANES
        self.weights = nn.Parameter(self._rows(weights_of(each.module) for each in replicas))
        penalties = list(filter(None, (each.request.options.penalty for each in replicas)))
        for name, part in ("centers", "center"), ("importances", "importance"):
            rows = self._rows(getattr(each, part) for each in penalties) if penalties else None
            self.register_buffer(name, rows, persistent=False)

    def optimizer(self) -> torch.optim.Optimizer:
        self._optimizer = make_optimizer([self.weights], self.config)
        return self._optimizer

    def descend(self, grads: Tensor, learning_rate: float) -> None:
        """Add the penalty's gradient, clip each row, and take one step."""
        if self.centers is not None and self.importances is not None:
            grads = grads + self.importances * (self.weights.detach() - self.centers)
        norms = torch.linalg.vector_norm(grads, dim=1, keepdim=True)
        self.weights.grad = grads * (self.config.clip_norm / (norms + 1e-6)).clamp(max=1)
        self._optimizer.param_groups[0]["lr"] = learning_rate
        self._optimizer.step()

    def shares(self, scored: Tensor, axis: int) -> Tensor:
        """Give each position's share of a batch's loss, in which all examples count the same."""
        counts = scored.sum(dim=axis, keepdim=True).clamp(min=1)
        return scored / (counts * self.config.batch_size)

    @staticmethod
    def weighted(
        objective: RunningObjective | None, losses: Tensor, shares: Tensor, levels: Ints
    ) -> Tensor:
        """Give the factor on each of a replica's losses in its gradient, in `shares`' shape."""
        if objective is None:
            return shares
        terms = (losses.reshape_as(shares) * shares).cpu().numpy()
        weights = objective(len(terms) * terms.sum(axis=1, dtype=float), levels)
        return shares * torch.from_numpy(weights.astype(np.float32)).to(shares.device)[:, None]

    def _rows(self, states: Iterable[State]) -> Tensor:
        rows = [np.concatenate([state[name].ravel() for name in self.shapes]) for state in states]
        return nn.functional.pad(torch.from_numpy(np.stack(rows)), (0, self.padding))


def as_parameters(rows: Tensor, shapes: Mapping[str, torch.Size]) -> dict[str, Tensor]:
    """Cut replicas' rows of weights into views by name, each with a first axis of replicas."""
    sizes = [shape.numel() for shape in shapes.values()]
    *parts, _ = rows.split([*sizes, rows.shape[1] - sum(sizes)], dim=1)
    named = zip(shapes.items(), parts, strict=True)
    return {name: part.view(len(rows), *shape) for (name, shape), part in named}


def chunk_result(losses: Tensor, shares: Tensor, weights: Tensor) -> ChunkResult:
    """Sum up one replica's losses, which have the updates along their first axis."""
    # How a sum is rounded depends on where its numbers lie, and a copy lies the same in any batch.
    losses, shares, weights = (each.detach().cpu().clone() for each in (losses, shares, weights))
    return ChunkResult(float((losses * shares).sum()) / len(losses), float(losses.max()), weights)


@contextmanager
def flushing_denormals() -> Iterator[None]:
    """Count denormal numbers as zero on this thread, in torch and in the kernel alike.

    Vanishing gradients become such numbers, and many processors are very slow with them.
    """
    # Torch has no way to ask.
    already = sys.float_info.min / 2 == 0
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(already)
