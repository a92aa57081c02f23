"""The successor of a stack of blocks: one learned block, appended once for each level."""

from abc import abstractmethod
from collections.abc import Iterable, Sequence
from copy import deepcopy
from typing import Any

import numpy as np
from torch import Tensor, nn

from peanobench import PAD, Batch, Outcome, Space, Successor, cache_by_state, stream
from peanobench.data import Hypothesis, Levels, State
from peanobench.models import Block, BlockStack
from peanobench.training import Network, Restart, RestartConfig, load_weights, train_until_fitted

Model = Network[BlockStack]


class BlockSuccessor(Successor[Model]):
    """Learns a block B that takes each frozen stack h_i to the levels above it.

        h_(i + t) = head(B applied t times to the last state of h_i)

    Chang and Bisk (2025) call for successors on weights; this form of one is ours.

    Args:
        signal: What B learns from: the `labels` of the data, or the `states` of the next stack.
        copy_last: Whether B starts as a copy of the last block of h_k, or afresh.
        budget: The fields of `RestartConfig`.
    """

    # It is tested on the steps that it was trained on. Holding one out would double its cost.
    checks_itself = True

    def __init__(self, signal: str, copy_last: bool, **budget: Any) -> None:
        self.restart, self.copy_last = SIGNALS[signal], copy_last
        self.config = RestartConfig(**budget)

    def fit(
        self, space: Space, models: Sequence[Model], data: Levels, seed: int
    ) -> Outcome[State | None]:
        stacks = [deepcopy(model.module).requires_grad_(False) for model in models]
        rng, top = stream("block successor", seed), models[-1].module

        def new_restart() -> Restart:
            block = deepcopy(top.block_list()[-1]) if self.copy_last else top.model.block(space)
            return self.restart(block, stacks, data, self.config, rng)

        return train_until_fitted(new_restart, self.config, rng, "successor")

    def step(self, state: State, model: Model) -> Model:
        return self.advance(state, model, 1)

    def advance(self, state: State, model: Model, times: int) -> Model:
        stack = model.module
        earlier = 0 if stack.tail is None else stack.times or 0
        return Network(stack.with_tail(self._block(state, stack), earlier + times), model.space)

    @cache_by_state
    def _block(self, state: State, stack: BlockStack) -> Block:
        load_weights(block := stack.model.block(stack.space), state)
        return block


class Appending(Restart):
    """One try at training `block` on top of the frozen `stacks` of levels 1 to k."""

    def __init__(
        self,
        block: Block,
        stacks: Sequence[BlockStack],
        data: Levels,
        config: RestartConfig,
        rng: np.random.Generator,
    ) -> None:
        super().__init__(block, config, rng)
        self.block, self.data, self.depth = block, data, len(stacks)
        # In a dict, torch does not count their weights among this module's.
        self.stacks = dict(enumerate(stacks, start=1))

    @abstractmethod
    def top_examples(self) -> Batch:
        """Give the inputs of level k, with the answers that count as right."""

    def checks(self) -> Iterable[tuple[Hypothesis, Batch]]:
        """The block takes every lower model to level k, and k more of it do not spoil h_k."""
        examples = self.top_examples()
        for level, stack in self.stacks.items():
            grown = stack.with_tail(self.block, self.depth - level or self.depth)
            yield Network(grown, stack.space), examples


class FromLabels(Appending):
    """h_i, with the block appended t times, must solve level i + t, or level k if that is lower."""

    def loss(self) -> Tensor:
        level, times = self.rng.integers(1, self.depth + 1, size=2).tolist()
        data = self.data[min(level + times, self.depth)]
        return self.label_loss(self.stacks[level], [self.block] * times, data)

    def top_examples(self) -> Batch:
        return self.data[self.depth]


class FromStates(Appending):
    """The block must map the last state of h_i to that of h_(i + 1). It never sees a label."""

    def loss(self) -> Tensor:
        level = int(self.rng.integers(1, self.depth))
        inputs, _ = self.draw(self.data[level + 1])
        encoded, state = self.stacks[level].final_state(inputs)
        _, wanted = self.stacks[level + 1].final_state(inputs)
        return nn.functional.mse_loss(self.block(encoded, state, self.noise), wanted)

    def top_examples(self) -> Batch:
        top, batch = self.stacks[self.depth], self.data[self.depth]
        answers = Network(top, top.space)(batch.inputs)
        return Batch(batch.inputs, np.where(batch.targets == PAD, PAD, answers))


SIGNALS: dict[str, type[FromLabels | FromStates]] = {"labels": FromLabels, "states": FromStates}
