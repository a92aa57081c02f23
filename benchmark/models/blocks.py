"""Networks on grids that are a stack of blocks and a head.

Each block updates a state that has a value at every cell: the positions at an odd row and an odd
column. It reads the input again as it does so, which is known as recall.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Any, Protocol, runtime_checkable

import torch
from torch import Tensor, nn

from peanobench.core.data import PAD, Space
from peanobench.models.architecture import Sized, at_every_position

Scene = Any
"""A batch of inputs, in whatever form an architecture's blocks and head read them."""


class Block(nn.Module, ABC):
    @abstractmethod
    def forward(self, scene: Scene, state: Tensor, noise: float) -> Tensor:
        """The next state in training. `noise` is the share of its full noise, from 0 to 1."""

    @abstractmethod
    def repeat(self, scene: Scene, state: Tensor, times: int) -> Tensor:
        """The state after `times` applications in testing. It stops early at a fixed point."""


class BlockArchitecture(Sized, Protocol):
    def start(self, space: Space, inputs: Tensor, context: Tensor | None) -> tuple[Scene, Tensor]:
        """The scene, and the state before the first block.

        Both sides of `inputs` are odd. `context` is (n, rows, columns, width), for each cell.
        """

    def features_of(self, state: Tensor) -> Tensor:
        """What a head sees of `state`, as (n, rows, columns, features)."""

    def block(self, space: Space) -> Block: ...

    def head(self, space: Space) -> nn.Module:
        """From a scene and a state to scores (n, rows, columns, width of the readout)."""


Repeats = list[tuple[Block, int]]
"""Blocks in order, each with the most times that it is applied."""


@runtime_checkable
class Tabular(Protocol):
    def looked_up(
        self, inputs: Tensor, context: Tensor | None, blocks: Repeats, head: nn.Module | None
    ) -> Tensor | None:
        """A quicker way to the scores in testing, or without a `head` to the features, if any."""


@runtime_checkable
class Fused(Protocol):
    def fused(self, stack: "BlockStack", inputs: Tensor, context: Tensor | None) -> Tensor | None:
        """A quicker way to the scores of a stack with no tail, and to their gradient, if any."""


class BlockStack(nn.Module):
    """`blocks`, then `tail` applied `times` times, then `head`.

    With `times` None, the tail is applied until the state stands still, and at most once for each
    cell. That is enough for a signal to cross any grid.
    """

    def __init__(
        self,
        architecture: BlockArchitecture,
        space: Space,
        blocks: Iterable[Block],
        head: nn.Module,
        tail: Block | None = None,
        times: int | None = 0,
    ) -> None:
        super().__init__()
        self.architecture, self.space = architecture, space
        self.blocks, self.head = nn.ModuleList(blocks), head
        self.tail, self.times = tail, times

    def grown(self, tail: Block, times: int | None) -> "BlockStack":
        """These blocks with `tail` after them. The two stacks share their weights."""
        return BlockStack(self.architecture, self.space, self.stacked(), self.head, tail, times)

    def bare(self) -> "BlockStack":
        """The head, with no blocks before it."""
        return BlockStack(self.architecture, self.space, [], self.head)

    def stacked(self) -> list[Block]:
        return [block for block in self.blocks if isinstance(block, Block)]

    def forward(self, inputs: Tensor, context: Tensor | None = None) -> Tensor:
        if self.training:
            return self.soft_scores(inputs, context, noise=1.0)
        if (scores := self._fused(inputs, context)) is not None:
            return scores
        if (scores := self._looked_up(inputs, context, self.head)) is not None:
            return _cropped(scores, inputs)
        return self.scores(inputs, *self.final_state(inputs, context))

    def features(self, inputs: Tensor, context: Tensor | None = None) -> Tensor:
        if (features := self._looked_up(inputs, context, None)) is not None:
            return features
        return self.architecture.features_of(self.final_state(inputs, context)[1])

    def soft_scores(self, inputs: Tensor, context: Tensor | None, noise: float) -> Tensor:
        """As in training, where a stack has no tail."""
        if (scores := self._fused(inputs, context)) is not None:
            return scores
        scene, state = self.start(inputs, context)
        for block in self.stacked():
            state = block(scene, state, noise)
        return self.scores(inputs, scene, state)

    def final_state(self, inputs: Tensor, context: Tensor | None = None) -> tuple[Scene, Tensor]:
        """As in testing: without noise or gradients."""
        scene, state = self.start(inputs, context)
        for block, times in self._repeats(inputs):
            state = block.repeat(scene, state, times)
        return scene, state

    def start(self, inputs: Tensor, context: Tensor | None = None) -> tuple[Scene, Tensor]:
        return self.architecture.start(self.space, *_as_cells(inputs, context))

    def scores(self, inputs: Tensor, scene: Scene, state: Tensor) -> Tensor:
        return _cropped(self.head(scene, state), inputs)

    def _repeats(self, inputs: Tensor) -> Repeats:
        cells = (inputs.shape[1] // 2) * (inputs.shape[2] // 2)
        tail = (
            [] if self.tail is None else [(self.tail, cells if self.times is None else self.times)]
        )
        return [*((block, 1) for block in self.stacked()), *tail]

    def _fused(self, inputs: Tensor, context: Tensor | None) -> Tensor | None:
        if not isinstance(self.architecture, Fused) or self.tail is not None:
            return None
        scores = self.architecture.fused(self, *_as_cells(inputs, context))
        return None if scores is None else _cropped(scores, inputs)

    def _looked_up(
        self, inputs: Tensor, context: Tensor | None, head: nn.Module | None
    ) -> Tensor | None:
        if not (isinstance(self.architecture, Tabular) and inputs.is_cpu):
            return None
        return self.architecture.looked_up(*_as_cells(inputs, context), self._repeats(inputs), head)


def _cropped(scores: Tensor, inputs: Tensor) -> Tensor:
    return scores[:, : inputs.shape[1], : inputs.shape[2]]


def _as_cells(inputs: Tensor, context: Tensor | None) -> tuple[Tensor, Tensor | None]:
    """Inputs with odd sides, and a context for each cell."""
    rows, columns = (max(size | 1, 3) - size for size in inputs.shape[1:])
    padded = (
        nn.functional.pad(inputs, (0, columns, 0, rows), value=PAD) if rows or columns else inputs
    )
    if context is not None:
        context = at_every_position(context, (padded.shape[1] // 2, padded.shape[2] // 2))
    return padded, context


def one_hot(space: Space, symbols: Tensor) -> Tensor:
    """Along a new last axis. Padding is no symbol at all."""
    return (symbols[..., None] == torch.arange(len(space.symbols), device=symbols.device)).float()
