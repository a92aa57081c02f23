"""Deep thinking: one block with tied weights, which runs for longer on harder levels."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np
from torch import Tensor

from peanobench.core.data import Batch, Levels, Space
from peanobench.core.progress import progress
from peanobench.core.protocols import Hypothesis, Outcome, Solution, State
from peanobench.core.randomness import stream
from peanobench.core.route import SINGLE, Route
from peanobench.learners.attempt import Attempt, until_fitted
from peanobench.learners.blocks import BlockLearner
from peanobench.learners.network import Network
from peanobench.learners.settings import Attempts
from peanobench.models.blocks import BlockStack


@dataclass(frozen=True)
class DeepThinking:
    """`progressive` is the share of the loss that starts from a state part of the way through."""

    learner: BlockLearner
    progressive: float

    @property
    def route(self) -> Route:
        """It applies its block itself, and the kernel takes only whole stacks."""
        return Route(SINGLE, self.learner.settings.device)

    def fit(self, space: Space, data: Mapping[int, Levels]) -> dict[int, Outcome[Solution]]:
        seeds = progress(data, "deep thinking", "seed")
        return {seed: self._fit(space, data[seed], seed) for seed in seeds}

    def load(self, space: Space, state: State) -> Solution:
        return Thinker(self.learner.load(space, state).module, state)

    def _fit(self, space: Space, data: Levels, seed: int) -> Outcome[Solution]:
        rng, settings = stream("deep thinking", seed), self.learner.settings

        def new_attempt() -> Attempt:
            return TiedTraining(self.learner.build(space, 1), data, self.progressive, settings, rng)

        outcome = until_fitted(new_attempt, settings, rng, "base_model")
        return outcome.of(self.load(space, outcome.value))


@dataclass(frozen=True)
class Thinker:
    """At level m it takes m steps: as many as the successor's model has blocks."""

    tied: BlockStack
    weights: State

    def at(self, level: int | None) -> Hypothesis:
        return _thinking(self.tied, level)

    def stages(self) -> dict[str, Hypothesis]:
        return {}

    def state(self) -> State:
        return self.weights


class TiedTraining(Attempt):
    """The progressive loss of Bansal et al.: some steps without a gradient, and then some with.

    The block cannot tell how many went before, so it must learn a step that is right at any time.
    """

    def __init__(
        self,
        tied: BlockStack,
        data: Levels,
        progressive: float,
        settings: Attempts,
        rng: np.random.Generator,
    ) -> None:
        super().__init__(tied, settings, rng, new_head=tied.head)
        self.tied, self.data, self.depth, self.progressive = tied, data, max(data), progressive

    def loss(self) -> Tensor:
        whole, before, after = self.rng.integers(1, self.depth + 1, size=3).tolist()
        share = self.progressive
        return (1 - share) * self._loss(0, whole) + share * self._loss(before, after)

    def trials(self) -> Iterable[tuple[Hypothesis, Batch]]:
        """Every level in its own number of steps, and level k in twice as many."""
        for level, batch in self.data.items():
            yield _thinking(self.tied, level), batch
        yield _thinking(self.tied, 2 * self.depth), self.data[self.depth]

    def _loss(self, before: int, after: int) -> Tensor:
        data = self.data.get(before + after, self.data[self.depth])
        return self.label_loss(_unrolled(self.tied, before), self.tied.stacked() * after, data)


def _thinking(tied: BlockStack, times: int | None) -> Hypothesis:
    return Network(_unrolled(tied, times), tied.space)


def _unrolled(tied: BlockStack, times: int | None) -> BlockStack:
    return tied.bare().grown(tied.stacked()[0], times)
