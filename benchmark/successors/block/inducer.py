"""Learning the block to append to a stack."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

from peanobench.core.data import Levels, Space
from peanobench.core.protocols import Outcome, State
from peanobench.core.randomness import stream
from peanobench.learners.attempt import Attempt, until_fitted
from peanobench.learners.network import Network, load_weights, weights_of
from peanobench.learners.settings import Attempts
from peanobench.models.blocks import Block, BlockStack
from peanobench.successors.block.module import SIGNALS


@dataclass(frozen=True)
class AppendBlock:
    block: Block

    def __call__(self, model: Network[BlockStack], times: int | None) -> Network[BlockStack]:
        return Network(model.module.grown(self.block, times), model.module.space)

    def state(self) -> State:
        return weights_of(self.block)


class BlockInducer:
    """With `copy_last`, training starts from h_k's last block, and otherwise from a fresh one."""

    def __init__(self, signal: str, copy_last: bool, **settings: Any) -> None:
        self.training, self.copy_last = SIGNALS[signal], copy_last
        self.settings = Attempts(**settings, early_stop=True, head_steps=0)

    def fit(
        self, space: Space, models: Sequence[Network[BlockStack]], data: Levels, seed: int
    ) -> Outcome[AppendBlock]:
        stacks = [deepcopy(model.module).requires_grad_(False) for model in models]
        rng, top = stream("block successor", seed), models[-1].module

        def new_attempt() -> Attempt:
            block = deepcopy(top.stacked()[-1]) if self.copy_last else top.architecture.block(space)
            return self.training(block, stacks, data, self.settings, rng)

        outcome = until_fitted(new_attempt, self.settings, rng, "successor")
        return outcome.of(self.load(space, outcome.value, models))

    def load(
        self, space: Space, state: State, models: Sequence[Network[BlockStack]]
    ) -> AppendBlock:
        block = models[-1].module.architecture.block(space)
        load_weights(block, state)
        return AppendBlock(block)
