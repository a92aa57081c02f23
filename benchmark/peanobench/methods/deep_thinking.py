"""Deep thinking: one block with tied weights, which runs for longer on harder levels."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import cast

import numpy as np
from torch import Tensor

from peanobench import Batch, Learner, Method, stream
from peanobench.data import Hypothesis, Levels, State
from peanobench.models import BlockStack
from peanobench.training import Network, Restart, RestartConfig, TrainRequest, train_until_fitted


@dataclass
class DeepThinking(Method):
    """At level m the block is applied m times. It trains on the loss of Bansal et al. (2022):

        loss = (1 - progressive) * L(0, a) + progressive * L(b, c)

    L(b, c) is the loss after b steps without a gradient and then c with one, and a, b and c are
    drawn from 1 to k. The block cannot tell how many steps went before, so it must learn one that
    is right at any time.

    Args:
        progressive: The share of the loss that starts from a state part of the way through.
    """

    progressive: float

    def fit(self, data: Levels, learner: Learner) -> State:
        rng, config = stream("deep thinking", learner.seed), RestartConfig.of(learner.train_config)

        def new_restart() -> Restart:
            tied = cast(BlockStack, learner.untrained(level=1))
            return TiedRestart(tied, data, self.progressive, config, rng)

        outcome = train_until_fitted(
            new_restart, config, rng, "base_model", TrainRequest(learner, data)
        )
        learner.report_outcome(outcome, own_steps=outcome.steps)
        return outcome.value

    def hypothesis(self, state: State, level: int | None, learner: Learner) -> Hypothesis:
        return Network(unrolled(learner.network(state).module, level), learner.space)


class TiedRestart(Restart):
    def __init__(
        self,
        tied: BlockStack,
        data: Levels,
        progressive: float,
        config: RestartConfig,
        rng: np.random.Generator,
    ) -> None:
        super().__init__(tied, config, rng, new_head=tied.head)
        self.tied, self.data, self.depth, self.progressive = tied, data, max(data), progressive

    def loss(self) -> Tensor:
        whole, before, after = self.rng.integers(1, self.depth + 1, size=3).tolist()
        share = self.progressive
        return (1 - share) * self._loss(0, whole) + share * self._loss(before, after)

    def checks(self) -> Iterable[tuple[Hypothesis, Batch]]:
        """Every level in its own number of steps, and level k in twice as many."""
        for steps, batch in *self.data.items(), (2 * self.depth, self.data[self.depth]):
            yield self.hypothesis(steps), batch

    def hypothesis(self, level: int) -> Hypothesis:
        return Network(unrolled(self.tied, level), self.tied.space)

    def _loss(self, before: int, after: int) -> Tensor:
        data = self.data.get(before + after, self.data[self.depth])
        return self.label_loss(unrolled(self.tied, before), self.tied.block_list() * after, data)


def unrolled(tied: BlockStack, times: int | None) -> BlockStack:
    """Apply the one block of `tied` so many times; for None, until the state stands still."""
    return BlockStack(tied.model, tied.space, [], tied.head, tied.block_list()[0], times)
