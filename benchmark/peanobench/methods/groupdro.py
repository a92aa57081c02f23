"""Group DRO, distributionally robust optimisation with the levels as groups."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor

from peanobench import Objective, TrainOptions
from peanobench.data import Floats, Levels
from peanobench.methods import Erm
from peanobench.training import level_means


@dataclass
class GroupDro(Erm):
    """One network, trained mostly on the levels that it does worst on (Sagawa et al., 2020).

    Each level k has a weight q_k, and the weights sum to 1. With R_k its mean loss in the batch:

        q_k is multiplied by exp(step_size * R_k), and the weights are normalised
        loss = sum over levels of q_k * R_k

    Args:
        step_size: How fast the weights follow the losses.
    """

    step_size: float

    def options(self, data: Levels) -> TrainOptions:
        return TrainOptions(objective=WorstLevels(list(data), self.step_size))


class WorstLevels(Objective):
    def __init__(self, levels: list[int], step_size: float) -> None:
        super().__init__()
        self.levels, self.step_size = np.array(sorted(levels)), step_size
        self.log_weights = np.zeros(len(levels))

    def forward(self, losses: Tensor, levels: Tensor) -> Tensor:
        present, means = level_means(losses, levels)
        places, risks = self.levels.searchsorted(present.numpy()), means.detach().numpy()
        if np.isfinite(risks).all():
            self.log_weights[places] += self.step_size * risks
        return torch.from_numpy(self._weights()[places]) @ means

    def report(self) -> dict[str, Any]:
        weights = zip(self.levels.tolist(), self._weights().tolist(), strict=True)
        return {"level_weights": dict(weights)}

    def _weights(self) -> Floats:
        odds = np.exp(self.log_weights - self.log_weights.max())
        return np.asarray(odds / odds.sum())
