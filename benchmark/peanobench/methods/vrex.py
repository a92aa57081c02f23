"""V-REx, variance risk extrapolation."""

from dataclasses import dataclass
from typing import Any

from torch import Tensor

from peanobench import Objective, TrainOptions
from peanobench.data import Levels
from peanobench.methods import Erm
from peanobench.training import level_means


@dataclass
class Vrex(Erm):
    """One network, penalised for doing better on some levels than others (Krueger et al., 2021).

        loss = mean(losses) + penalty * variance over levels of each level's mean loss

    Args:
        penalty: The weight of the variance.
        warm_up: The number of updates before the penalty starts.
    """

    penalty: float
    warm_up: int

    def options(self, data: Levels) -> TrainOptions:
        return TrainOptions(objective=MeanPlusVariance(self.penalty, self.warm_up))


class MeanPlusVariance(Objective):
    def __init__(self, penalty: float, warm_up: int) -> None:
        super().__init__()
        self.penalty, self.warm_up, self.updates = penalty, warm_up, 0

    def forward(self, losses: Tensor, levels: Tensor) -> Tensor:
        self.updates += 1
        if self.updates <= self.warm_up:
            return losses.mean()
        _, means = level_means(losses, levels)
        return losses.mean() + self.penalty * means.var(correction=0)

    def report(self) -> dict[str, Any]:
        return {"penalised_steps": max(0, self.updates - self.warm_up)}
