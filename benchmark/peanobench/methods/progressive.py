"""Progressive networks."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch

from peanobench import Batch, Learner, TrainOptions
from peanobench.data import ByLevel, Floats, Hypothesis, Ints
from peanobench.methods import Finetune, Stage
from peanobench.training import Network, TrainRequest, as_tensor


@dataclass(kw_only=True)
class Progressive(Finetune):
    """A new network, or column, for each level, beside the frozen old ones (Rusu et al., 2016).

        features of column k = model_k(symbols, features of columns 1 to k - 1)

    The lateral connections enter at a column's input, and not layer by layer, so that any model
    will do. `capacity` sets the width of each new column; the whole network always grows.
    """

    def request(self, learner: Learner, level: int, batch: Batch, hidden: int) -> TrainRequest:
        options = _options(hidden, _columns(self.history, learner))
        return TrainRequest(learner, {level: batch}, options=options)

    def resources(self) -> dict[str, int]:
        return super().resources() | {"parameters": sum(each.parameters for each in self.history)}

    def models(self, history: Sequence[Stage], learner: Learner) -> list[Hypothesis | ByLevel]:
        columns = _columns(history, learner)
        return [Columns(columns[: index + 1]) for index in range(len(columns))]


@dataclass(frozen=True)
class Columns:
    """A level is answered by its own column, and by the last if it has none or is not known."""

    columns: Sequence[Network[Any]]

    def at(self, level: int | None) -> Hypothesis:
        return next((each for each in self.columns if each.level == level), self.columns[-1])


@dataclass(frozen=True)
class Laterals:
    """The features of `columns`, side by side, as the conditioning of the next column."""

    columns: Sequence[Network[Any]]

    @property
    def width(self) -> int:
        return sum(each.module.feature_size for each in self.columns)

    @torch.no_grad()
    def __call__(self, inputs: Ints, levels: Ints) -> Floats:
        symbols, (first, *later) = as_tensor(inputs), self.columns
        features = [first.module.features(symbols)]
        for column in later:
            features.append(column.module.features(symbols, _scaled(features)))
        conditioning: Floats = _scaled(features).numpy()
        return conditioning


def _scaled(features: list[torch.Tensor]) -> torch.Tensor:
    """Join them, at about the length of a one-hot symbol. Any longer, they would drown it out."""
    joined = torch.cat(features, dim=-1)
    return joined.div_(math.sqrt(joined.shape[-1]))


def _options(hidden: int, earlier: Sequence[Network[Any]]) -> TrainOptions:
    return TrainOptions(hidden=hidden, conditioning=Laterals(tuple(earlier)) if earlier else None)


def _columns(history: Sequence[Stage], learner: Learner) -> list[Network[Any]]:
    columns: list[Network[Any]] = []
    for stage in history:
        columns.append(learner.network(stage.weights, _options(stage.hidden, columns), stage.level))
    return columns
