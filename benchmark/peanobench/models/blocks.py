"""Networks on grids that grow with the level: a stack of one block for each level, and a head.

The cells of a grid are the positions at an odd row and an odd column; walls and doorways lie
between them. Each block updates a state that has a value at every cell. It reads the input again
as it does so, which is known as recall (Bansal et al., 2022).
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor, nn

from peanobench.data import PAD, Space
from peanobench.models.sequence import at_every_position


class Block(nn.Module, ABC):
    """One update of the state. `encoded` is the input, as `BlockModel.start` encoded it."""

    @abstractmethod
    def forward(self, encoded: Any, state: Tensor, noise: float) -> Tensor:
        """Give the next state in training. `noise` is the share of its noise to use, 0 to 1."""

    @abstractmethod
    def repeat(self, encoded: Any, state: Tensor, times: int) -> Tensor:
        """Give the state after `times` updates in testing. It may stop early at a fixed point."""


class BlockModel(ABC):
    """The base class of a model that is a stack of blocks, such as `conv`.

    It is built like any model. But since its depth follows the level, it makes the parts of a
    network and has no `forward`. Its YAML file must join the family `blocks`.

    Args:
        inputs: The number of symbols, plus the width of any conditioning.
        hidden: The width of its layers.
    """

    def __init__(self, inputs: int, hidden: int) -> None:
        self.inputs, self.hidden = inputs, hidden

    @property
    def feature_size(self) -> int:
        """The width of what `features` gives."""
        return self.hidden

    @abstractmethod
    def start(self, space: Space, grids: Tensor, conditioning: Tensor | None) -> tuple[Any, Tensor]:
        """Encode the input in any form that the blocks like, and make the first state.

        Args:
            space: The task's symbols and labels.
            grids: Symbols, of shape (n, 2 * rows + 1, 2 * columns + 1).
            conditioning: Further inputs, of shape (n, rows, columns, width), if there are any.
        """

    @abstractmethod
    def block(self, space: Space) -> Block:
        """Make a new block."""

    @abstractmethod
    def head(self, space: Space) -> nn.Module:
        """Make a module from `(encoded, state)` to logits: the grids' shape, then the labels."""

    @abstractmethod
    def features(self, state: Tensor) -> Tensor:
        """Give what the head sees of `state`, as (n, rows, columns, feature_size)."""

    def infer(
        self,
        grids: Tensor,
        conditioning: Tensor | None,
        blocks: list[tuple[Block, int]],
        head: nn.Module | None,
    ) -> Tensor | None:
        """Optionally, compute the logits in testing in a quicker way than block by block.

        `blocks` has each block with the most times that it is applied. Without a `head`, give the
        features. Return None to leave the work to the blocks.
        """
        return None


class BlockStack(nn.Module):
    """The network of a `BlockModel`: `blocks`, then `tail` applied `times` times, then `head`.

    It maps symbols (n, height, width) to logits (n, height, width, labels). With `times` None, the
    tail is applied until the state stands still, and at most once for each cell. That is enough
    for a signal to cross any grid.
    """

    def __init__(
        self,
        model: BlockModel,
        space: Space,
        blocks: Iterable[Block],
        head: nn.Module,
        tail: Block | None = None,
        times: int | None = 0,
    ) -> None:
        super().__init__()
        self.model, self.space, self.feature_size = model, space, model.feature_size
        self.blocks, self.head = nn.ModuleList(blocks), head
        self.tail, self.times = tail, times

    def block_list(self) -> list[Block]:
        """The blocks before the tail."""
        return [block for block in self.blocks if isinstance(block, Block)]

    def with_tail(self, tail: Block, times: int | None) -> "BlockStack":
        """Make a stack of these blocks with `tail` after them. The two share their weights."""
        return BlockStack(self.model, self.space, self.block_list(), self.head, tail, times)

    def forward(self, inputs: Tensor, conditioning: Tensor | None = None) -> Tensor:
        if self.training:
            return self.training_logits(inputs, conditioning, noise=1.0)
        if (logits := self._inferred(inputs, conditioning, self.head)) is not None:
            return cropped(logits, inputs)
        return self.head_logits(inputs, *self.final_state(inputs, conditioning))

    def features(self, inputs: Tensor, conditioning: Tensor | None = None) -> Tensor:
        """What the head sees at every cell."""
        if (features := self._inferred(inputs, conditioning, None)) is not None:
            return features
        return self.model.features(self.final_state(inputs, conditioning)[1])

    def training_logits(self, inputs: Tensor, conditioning: Tensor | None, noise: float) -> Tensor:
        """The logits with noise and gradients. A stack in training has no tail."""
        encoded, state = self.model.start(self.space, *as_cells(inputs, conditioning))
        for block in self.block_list():
            state = block(encoded, state, noise)
        return self.head_logits(inputs, encoded, state)

    def final_state(self, inputs: Tensor, conditioning: Tensor | None = None) -> tuple[Any, Tensor]:
        """The encoded input and the last state, without noise or gradients."""
        encoded, state = self.model.start(self.space, *as_cells(inputs, conditioning))
        for block, times in self._repeats(inputs):
            state = block.repeat(encoded, state, times)
        return encoded, state

    def head_logits(self, inputs: Tensor, encoded: Any, state: Tensor) -> Tensor:
        """Apply the head to `state`."""
        return cropped(self.head(encoded, state), inputs)

    def _repeats(self, inputs: Tensor) -> list[tuple[Block, int]]:
        repeats = [(block, 1) for block in self.block_list()]
        if self.tail is not None:
            cells = (inputs.shape[1] // 2) * (inputs.shape[2] // 2)
            repeats.append((self.tail, cells if self.times is None else self.times))
        return repeats

    def _inferred(
        self, inputs: Tensor, conditioning: Tensor | None, head: nn.Module | None
    ) -> Tensor | None:
        if not inputs.is_cpu:
            return None
        return self.model.infer(*as_cells(inputs, conditioning), self._repeats(inputs), head)


def cropped(logits: Tensor, inputs: Tensor) -> Tensor:
    """Cut off what `as_cells` added."""
    return logits[:, : inputs.shape[1], : inputs.shape[2]]


def as_cells(inputs: Tensor, conditioning: Tensor | None) -> tuple[Tensor, Tensor | None]:
    """Pad the inputs to odd sides, and give each cell its conditioning."""
    rows, columns = (max(size | 1, 3) - size for size in inputs.shape[1:])
    padded = (
        nn.functional.pad(inputs, (0, columns, 0, rows), value=PAD) if rows or columns else inputs
    )
    if conditioning is not None:
        cells = padded.shape[1] // 2, padded.shape[2] // 2
        conditioning = at_every_position(conditioning, cells)
    return padded, conditioning


def one_hot(space: Space, symbols: Tensor) -> Tensor:
    """Encode `symbols`, of any shape, along a new last axis. Padding becomes all zeros.

    Example:
        >>> one_hot(Space("grid", "ab", "01"), torch.tensor([1, -1])).tolist()
        [[0.0, 1.0], [0.0, 0.0]]
    """
    return (symbols[..., None] == torch.arange(len(space.symbols), device=symbols.device)).float()
