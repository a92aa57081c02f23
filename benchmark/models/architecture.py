"""What the stacked learner needs of a model."""

from collections.abc import Mapping
from typing import Protocol

from torch import Tensor, nn

from peanobench.core.data import Space


class Architecture(Protocol):
    """One network, in two forms that compute the same thing."""

    def build(self, space: Space) -> nn.Module:
        """A fresh network from inputs (n, ...) to scores (n, ..., width of the readout)."""

    def stacked(self, space: Space, weights: Mapping[str, Tensor], inputs: Tensor) -> Tensor:
        """Many networks at once: inputs (replicas, ..., n) to scores (replicas, width, ..., n).

        `weights` has the parameters of `build`, each with a first axis of replicas.
        """
