"""What computes the updates of a stack."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import NamedTuple

import torch
from torch import Tensor, nn

from peanobench.learners.replica import Replica


class Round(NamedTuple):
    """How one replica did: its mean loss, its worst at any position, and a copy of its weights."""

    loss: float
    worst: float
    weights: Tensor


class Engine(nn.Module, ABC):
    """All that it changes is in its `state_dict` or its optimiser's, for a checkpoint to hold."""

    @abstractmethod
    def optimiser(self) -> torch.optim.Optimizer | None:
        """None if it has its own."""

    @abstractmethod
    def advance(self, active: Mapping[int, Replica], done: int, updates: int) -> list[Round]:
        """Make `updates` more, after those `done`. `active` has the replicas by their rows."""
