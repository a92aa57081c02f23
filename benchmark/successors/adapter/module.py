"""The adapter, and its training."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from lightning.pytorch.utilities.types import OptimizerLRScheduler
from torch import Tensor, nn
from torch.func import functional_call

from peanobench.core.data import Batch, Levels
from peanobench.learners.checkpoints import Stepwise
from peanobench.models.readout import Readout, mean_loss

Weights = Mapping[str, Tensor]


@dataclass(frozen=True)
class AdapterSettings:
    """`label_share` weighs solving a level against matching its weights."""

    rank: int
    adaptive: bool
    label_share: float
    steps: int
    batch_size: int
    learning_rate: float
    weight_decay: float


class LowRankChange(nn.Module):
    """W + U (A + B W), of rank at most U's width. Unless `adaptive` there is no B."""

    def __init__(self, rows: int, columns: int, rank: int, adaptive: bool) -> None:
        super().__init__()
        # Only U starts at random, so that the first adapter changes nothing.
        self.directions = nn.Parameter(nn.init.orthogonal_(torch.empty(rows, rank)))
        self.offset = nn.Parameter(torch.zeros(rank, columns))
        self.gain = nn.Parameter(torch.zeros(rank, rows), requires_grad=adaptive)

    def forward(self, weight: Tensor) -> Tensor:
        matrix = weight.reshape(len(self.directions), -1)
        return weight + (self.directions @ (self.offset + self.gain @ matrix)).view_as(weight)


class Adapter(nn.Module):
    """A change for each tensor of a network. A bias counts as a matrix of one column."""

    def __init__(self, like: Weights, rank: int, adaptive: bool) -> None:
        super().__init__()
        self.names = list(like)
        self.changes = nn.ModuleList(
            LowRankChange(len(weight), weight[0].numel(), rank, adaptive)
            for weight in map(torch.atleast_1d, like.values())
        )

    def forward(self, weights: Weights, times: int) -> Weights:
        for _ in range(times):
            changes = zip(self.names, self.changes, strict=True)
            weights = {name: change(weights[name]) for name, change in changes}
        return weights


class AdapterTraining(Stepwise):
    """A fit of one level, adapted t times, must be near a fit t levels up, and solve that level.

    `fits` has the weights of h_i and of its snapshots, by level. `network` runs any of them.
    """

    def __init__(
        self,
        adapter: Adapter,
        network: nn.Module,
        readout: Readout,
        fits: Mapping[int, Sequence[Weights]],
        data: Levels,
        rng: np.random.Generator,
        settings: AdapterSettings,
    ) -> None:
        super().__init__(rng)
        self.adapter, self.network, self.readout = adapter, network, readout
        self.fits, self.data, self.settings = fits, data, settings

    def configure_optimizers(self) -> OptimizerLRScheduler:
        rate, decay = self.settings.learning_rate, self.settings.weight_decay
        optimizer = torch.optim.AdamW(
            self.adapter.parameters(), lr=rate, weight_decay=decay, fused=True
        )
        # Any error left in the change is multiplied by every level that it is applied to.
        schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, self.settings.steps)
        return {"optimizer": optimizer, "lr_scheduler": {"scheduler": schedule, "interval": "step"}}

    def training_step(self, step: int) -> Tensor:
        low, high = sorted(self.rng.choice(list(self.fits), size=2, replace=False).tolist())
        adapted, share = self.adapter(self._fit_of(low), high - low), self.settings.label_share
        loss = (1 - share) * _squared_distance(adapted, self._fit_of(high))
        if share:
            loss = loss + share * self._label_loss(adapted, self.data[high])
        self.losses.append(loss.item())
        return loss

    def on_before_optimizer_step(self, optimizer: torch.optim.Optimizer) -> None:
        nn.utils.clip_grad_norm_(self.adapter.parameters(), 1.0)

    def _fit_of(self, level: int) -> Weights:
        return self.fits[level][int(self.rng.integers(len(self.fits[level])))]

    def _label_loss(self, weights: Weights, data: Batch) -> Tensor:
        picks = self.rng.integers(len(data), size=self.settings.batch_size)
        inputs, targets = (
            torch.from_numpy(data.inputs[picks]),
            torch.from_numpy(data.targets[picks]),
        )
        scores = functional_call(self.network, dict(weights), inputs.long())
        return mean_loss(self.readout, scores.movedim(-1, 1), targets)


def _squared_distance(one: Weights, other: Weights) -> Tensor:
    """The mean over all weights."""
    return torch.cat([(one[name] - other[name]).flatten() for name in one]).square().mean()
