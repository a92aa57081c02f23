"""The Lightning modules that learn the block to append, on top of frozen h_1..h_k."""

from abc import abstractmethod
from collections.abc import Iterable, Sequence

import numpy as np
from torch import Tensor, nn

from peanobench.core.data import PAD, Batch, Levels
from peanobench.core.protocols import Hypothesis
from peanobench.learners.attempt import Attempt
from peanobench.learners.network import Network
from peanobench.learners.settings import Attempts
from peanobench.models.blocks import Block, BlockStack


class Appending(Attempt):
    def __init__(
        self,
        block: Block,
        stacks: Sequence[BlockStack],
        data: Levels,
        settings: Attempts,
        rng: np.random.Generator,
    ) -> None:
        super().__init__(block, settings, rng)
        self.block, self.data, self.depth = block, data, len(stacks)
        # In a dict, torch does not count their weights among this module's.
        self.stacks = dict(enumerate(stacks, start=1))

    @abstractmethod
    def top_examples(self) -> Batch:
        """Level k's inputs, with the answers that count as right."""

    def trials(self) -> Iterable[tuple[Hypothesis, Batch]]:
        """The block takes every lower model to level k, and k more of it do not spoil h_k."""
        examples = self.top_examples()
        for level, stack in self.stacks.items():
            grown = stack.grown(self.block, self.depth - level or self.depth)
            yield Network(grown, stack.space), examples


class FromLabels(Appending):
    """h_i, with the block appended t times, must solve level i + t; past level k, level k still."""

    def loss(self) -> Tensor:
        level, times = self.rng.integers(1, self.depth + 1, size=2).tolist()
        data = self.data[min(level + times, self.depth)]
        return self.label_loss(self.stacks[level], [self.block] * times, data)

    def top_examples(self) -> Batch:
        return self.data[self.depth]


class FromStates(Appending):
    """The block must map h_i's final state to h_(i+1)'s. It sees inputs, and never a label."""

    def loss(self) -> Tensor:
        level = int(self.rng.integers(1, self.depth))
        inputs, _ = self.draw(self.data[level + 1])
        scene, state = self.stacks[level].final_state(inputs)
        _, wanted = self.stacks[level + 1].final_state(inputs)
        return nn.functional.mse_loss(self.block(scene, state, self.noise), wanted)

    def top_examples(self) -> Batch:
        top, batch = self.stacks[self.depth], self.data[self.depth]
        answers = Network(top, top.space)(batch.inputs)
        return Batch(batch.inputs, np.where(batch.targets == PAD, PAD, answers))


SIGNALS: dict[str, type[FromLabels | FromStates]] = {"labels": FromLabels, "states": FromStates}
