"""Progressive networks (Rusu et al.): a column for each level, which reads the frozen old ones."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import torch

from peanobench.core.data import Batch, Floats, Ints, Space
from peanobench.core.protocols import ByLevel, Hypothesis, Lesson, Shape
from peanobench.learners.network import Network, NetworkLearner
from peanobench.models.architecture import shaped
from peanobench.paradigms.lifelong.finetune import Finetune
from peanobench.paradigms.lifelong.life import Life, Stage, size_of


@dataclass(frozen=True)
class Progressive(Finetune):
    """`capacity` sets the width of each new column. The whole network always grows."""

    def begin(self, space: Space, seed: int) -> Life:
        return Colonnade(self.learner, space, seed)

    def selves(self, space: Space, stages: Sequence[Stage]) -> Mapping[int, ByLevel]:
        columns = _columns(self.learner, space, stages)
        return {each.level: Columns(columns[: index + 1]) for index, each in enumerate(stages)}


class Colonnade(Life):
    def lesson(self, level: int, batch: Batch, hidden: int) -> Lesson:
        width = sum(shaped(self.learner.model, each.shape).features for each in self.stages)
        laterals = Laterals(_columns(self.learner, self.space, self.stages)) if width else None
        return Lesson(self.seed, {level: batch}, shape=Shape(hidden, width), context=laterals)

    def holdings(self) -> dict[str, int]:
        parameters = sum(size_of(stage.weights) for stage in self.stages)
        return super().holdings() | {"parameters": parameters}


Column = tuple[int, Network[Any]]
"""A level, and the network that was added for it."""


@dataclass(frozen=True)
class Laterals:
    """The features of `columns`, side by side. Each of them reads those before it in turn."""

    columns: Sequence[Column]

    @torch.no_grad()
    def __call__(self, inputs: Ints, levels: Ints) -> Floats:
        symbols, ((_, first), *later) = torch.tensor(inputs).long(), self.columns
        features = first.module.features(symbols)
        for _, network in later:
            own = network.module.features(symbols, _damped(features))
            features = torch.cat([features, own], dim=-1)
        context: Floats = _damped(features).numpy()
        return context


def _damped(features: torch.Tensor) -> torch.Tensor:
    """To about the length of a symbol's one-hot vector. Any longer, and they drown it out."""
    return features / math.sqrt(features.shape[-1])


@dataclass(frozen=True)
class Columns:
    """A level is answered by its own column, and by the last where it has none or is not told."""

    columns: Sequence[Column]

    def at(self, level: int | None) -> Hypothesis:
        own = [index for index, (its, _) in enumerate(self.columns) if its == level]
        return self._hypotheses[own[0] if own else -1]

    @cached_property
    def _hypotheses(self) -> list[Hypothesis]:
        """The same objects each time, so that the evaluator asks each only once."""
        return [
            network.given(Laterals(self.columns[:index]), its) if index else network
            for index, (its, network) in enumerate(self.columns)
        ]


def _columns(learner: NetworkLearner, space: Space, stages: Sequence[Stage]) -> list[Column]:
    return [(each.level, learner.load(space, each.weights, each.shape)) for each in stages]
