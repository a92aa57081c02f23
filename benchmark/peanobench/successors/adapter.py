"""A successor on weights: one low-rank change of a network, applied once for each level."""

from collections import ChainMap
from collections.abc import Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass
from functools import partial, reduce
from itertools import pairwise
from typing import Any

import numpy as np
import torch
from lightning.pytorch.utilities.types import OptimizerLRScheduler
from torch import Tensor, nn
from torch.func import functional_call
from torch.nn.utils import parameters_to_vector

from peanobench import Batch, Outcome, Space, Successor, cache_by_state, stream
from peanobench.data import Levels, State, wrong_examples
from peanobench.training import (
    Network,
    StepwiseModule,
    as_tensor,
    load_weights,
    loss_curve,
    run_steps,
    seeded_torch,
    weights_of,
    with_kernel,
)

Model = Network[nn.Module]
Weights = Mapping[str, Tensor]

# The share of a level's training examples that the adapted network may get wrong.
TOLERANCE = 0.01
# In training, the matrices with no side longer than this are padded to one size.
SMALL = 64


@dataclass
class AdapterSuccessor(Successor[Model]):
    """Changes every weight matrix by a low-rank update, in the manner of LoRA (Hu et al., 2022).

        W' = W + U (A + B W)

    It is trained so that the weights of level i, changed t times, are near those of level i + t and
    also solve that level:

        loss = (1 - label_share) * mean squared distance + label_share * loss on the labels

    Args:
        rank: The width of U.
        adaptive: Whether the change depends on the weights. Without that, B is 0.
        label_share: As above.
        steps: The number of updates.
        batch_size: The examples in each.
        learning_rate: For AdamW, at the start of a cosine schedule.
        weight_decay: For AdamW.
    """

    # It is tested on the steps that it was trained on. Holding one out would double its cost.
    checks_itself = True

    rank: int
    adaptive: bool
    label_share: float
    steps: int
    batch_size: int
    learning_rate: float
    weight_decay: float

    def fit(
        self, space: Space, models: Sequence[Model], data: Levels, seed: int
    ) -> Outcome[State | None]:
        rng = stream("adapter", seed)
        fits = {level: _fits(model) for level, model in enumerate(models, start=1)}
        with seeded_torch(rng):
            adapter = Adapter(models[-1].module.state_dict(), self.rank, self.adaptive)
        training = AdapterTraining(adapter, models[-1], fits, data, rng, self)
        run_steps(training, self.steps, "adapter")

        for group in training.groups:
            group.write_back()
        state = weights_of(adapter)
        risks = {
            level: _risk(self.step(state, below), data[level])
            for level, below in enumerate(models[:-1], start=2)
        }
        worst = max(risks, key=risks.__getitem__)
        failed = risks[worst] > TOLERANCE
        reason = (
            f"adapted from the level below, level {worst}'s training risk is {risks[worst]:.3f}"
        )
        return Outcome(
            state,
            failed_stage="successor" if failed else None,
            reason=reason if failed else None,
            report={"training_risk": risks, "cosines": [_cosine(*two) for two in pairwise(models)]},
            curves={"loss": loss_curve(training.losses)},
        )

    def step(self, state: State, model: Model) -> Model:
        return self.advance(state, model, 1)

    @torch.no_grad()
    def advance(self, state: State, model: Model, times: int) -> Model:
        module, weights = deepcopy(model.module), model.module.state_dict()
        module.load_state_dict(self._adapter(state, weights)(weights, times))
        return Network(module, model.space)

    @cache_by_state
    def _adapter(self, state: State, like: Weights) -> "Adapter":
        load_weights(adapter := Adapter(like, self.rank, self.adaptive), state)
        return adapter


class LowRankChange(nn.Module):
    """W + U (A + B W), for one weight W."""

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


class Stacked(nn.Module):
    """Some of an adapter's changes as one, on their weights padded with zeros and stacked.

    That takes far fewer operations. The padding gets no gradient, and so stays zero.
    """

    def __init__(self, changes: Mapping[str, LowRankChange], like: Weights) -> None:
        super().__init__()
        self._changes, self._shapes = changes, {name: like[name].shape for name in changes}
        own = list(changes.values())
        self.directions = nn.Parameter(_stack([each.directions for each in own]))
        self.offset = nn.Parameter(_stack([each.offset for each in own]))
        self.gain = nn.Parameter(_stack([each.gain for each in own]), own[0].gain.requires_grad)
        ones = {name: torch.ones(shape) for name, shape in self._shapes.items()}
        self._places = self.stack(ones).flatten().nonzero()[:, 0]

    def forward(self, stack: Tensor, times: int) -> Tensor:
        for _ in range(times):
            stack = stack.baddbmm(self.directions, self.offset.baddbmm(self.gain, stack))
        return stack

    def stack(self, weights: Weights) -> Tensor:
        changes = self._changes.items()
        return _stack([weights[name].reshape(len(each.directions), -1) for name, each in changes])

    def unstack(self, stack: Tensor) -> dict[str, Tensor]:
        sizes = [shape.numel() for shape in self._shapes.values()]
        parts = zip(self._shapes.items(), stack.take(self._places).split(sizes), strict=True)
        return {name: part.view(shape) for (name, shape), part in parts}

    @torch.no_grad()
    def write_back(self) -> None:
        """Give the changes what has been learned."""
        for index, change in enumerate(self._changes.values()):
            for name, own in change.named_parameters():
                own.copy_(self.get_parameter(name)[index, : len(own), : own.shape[1]])


@torch.no_grad()
def _stack(matrices: Sequence[Tensor]) -> Tensor:
    stack = torch.zeros(len(matrices), *map(max, zip(*(m.shape for m in matrices), strict=True)))
    for padded, matrix in zip(stack, matrices, strict=True):
        padded[: len(matrix), : matrix.shape[1]] = matrix
    return stack


def stacked(adapter: Adapter, like: Weights) -> list[Stacked]:
    """Put the small changes in one stack, and each of the others in its own."""
    groups: dict[str | None, dict[str, Any]] = {}
    for name, change in zip(adapter.names, adapter.changes, strict=True):
        is_small = all(max(each.shape) <= SMALL for each in change.parameters())
        groups.setdefault(None if is_small else name, {})[name] = change
    return [Stacked(changes, like) for changes in groups.values()]


class AdapterTraining(StepwiseModule):
    """`fits` has the weights of each level's network and snapshots. `network` runs any of them."""

    def __init__(
        self,
        adapter: Adapter,
        network: Model,
        fits: Mapping[int, Sequence[Weights]],
        data: Levels,
        rng: np.random.Generator,
        settings: AdapterSuccessor,
    ) -> None:
        super().__init__(rng)
        self.groups, self.readout = stacked(adapter, like := fits[1][0]), network.readout
        self.changes, self.size = nn.ModuleList(self.groups), sum(map(Tensor.numel, like.values()))
        self.network = with_kernel(deepcopy(network.module).train())
        self.fits = {
            level: [[group.stack(each) for group in self.groups] for each in own]
            for level, own in fits.items()
        }
        self.data, self.settings = data, settings

    def configure_optimizers(self) -> OptimizerLRScheduler:
        rate, decay = self.settings.learning_rate, self.settings.weight_decay
        optimizer = torch.optim.AdamW(
            self.changes.parameters(), lr=rate, weight_decay=decay, fused=True
        )
        # Any error left in the change is multiplied by every level that it is applied to.
        schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, self.settings.steps)
        return {"optimizer": optimizer, "lr_scheduler": {"scheduler": schedule, "interval": "step"}}

    def training_step(self, step: int) -> Tensor:
        low, high = sorted(self.rng.choice(list(self.fits), size=2, replace=False).tolist())
        starts, share = zip(self.groups, self._fit_of(low), strict=True), self.settings.label_share
        adapted = [group(each, high - low) for group, each in starts]
        squares = map(partial(nn.functional.mse_loss, reduction="sum"), adapted, self._fit_of(high))
        loss: Tensor = reduce(torch.add, squares) * ((1 - share) / self.size)
        if share:
            loss = loss + share * self._label_loss(adapted, self.data[high])
        self.losses.append(loss.item())
        return loss

    def on_before_optimizer_step(self, optimizer: torch.optim.Optimizer) -> None:
        nn.utils.clip_grad_norm_(self.changes.parameters(), 1.0)

    def _fit_of(self, level: int) -> list[Tensor]:
        return self.fits[level][int(self.rng.integers(len(self.fits[level])))]

    def _label_loss(self, stacks: Sequence[Tensor], data: Batch) -> Tensor:
        weights = ChainMap(*map(Stacked.unstack, self.groups, stacks))
        picks = self.rng.integers(len(data), size=self.settings.batch_size)
        inputs, targets = as_tensor(data.inputs[picks]), as_tensor(data.targets[picks])
        logits = functional_call(self.network, dict(weights), inputs)
        return self.readout.mean_loss(logits.movedim(-1, 1), targets)


def _fits(model: Model) -> list[Weights]:
    states = [*model.snapshots, weights_of(model.module)]
    return [{name: torch.tensor(array) for name, array in state.items()} for state in states]


def _risk(model: Model, data: Batch) -> float:
    return float(wrong_examples(model(data.inputs), data.targets).mean())


def _cosine(one: Model, other: Model) -> float:
    """How alike the weights of two levels are. An adapter needs them close."""
    a, b = (parameters_to_vector(model.module.parameters()).detach() for model in (one, other))
    return round(float(torch.cosine_similarity(a, b, dim=0).nan_to_num()), 4)
