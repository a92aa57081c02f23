"""Plain convolutional blocks. Unlike message passing, they are not told what blocks a way."""

from dataclasses import dataclass, replace
from typing import Any, Self

import torch
from torch import Tensor, nn
from torch.autograd.function import once_differentiable

from peanobench.core.data import Space
from peanobench.kernel.conv.layout import Layout, layout_of
from peanobench.models.blocks import Block, BlockStack, one_hot
from peanobench.models.denormals import flushing_denormals
from peanobench.models.readout import readout_for


@dataclass(frozen=True)
class Conv:
    """The state is (n, hidden, rows, columns). The scene is the 3 x 3 patch around each cell."""

    hidden: int
    context: int = 0
    by_kernel: bool = False

    @property
    def features(self) -> int:
        return self.hidden

    def features_of(self, state: Tensor) -> Tensor:
        return state.movedim(1, -1)

    def start(self, space: Space, inputs: Tensor, context: Tensor | None) -> tuple[Tensor, Tensor]:
        patches = one_hot(space, inputs.unfold(1, 3, 2).unfold(2, 3, 2)).flatten(3)
        if context is not None:
            patches = torch.cat([patches, context], dim=3)
        state = patches.new_zeros(*patches.shape[:3], self.hidden)
        # Channels stay last in memory, where convolutions are fastest.
        return patches.movedim(3, 1), state.movedim(3, 1)

    def block(self, space: Space) -> Block:
        return ConvBlock(self._patch(space), self.hidden)

    def head(self, space: Space) -> nn.Module:
        return ConvHead(self._patch(space), self.hidden, readout_for(space).width)

    def compiled(self) -> Self:
        return replace(self, by_kernel=True)

    def fused(self, stack: BlockStack, inputs: Tensor, context: Tensor | None) -> Tensor | None:
        if not self.by_kernel:
            return None
        *parameters, bias = stack.parameters()
        sizes = len(stack.space.symbols), len(bias), self.hidden, self.context, len(stack.blocks)
        given = inputs.numpy(), None if context is None else context.numpy()
        weights = torch.cat([each.flatten() for each in parameters])
        scores: Tensor = _Kernel.apply(weights, layout_of(*sizes), *given)  # type: ignore[no-untyped-call]
        return scores + bias

    def _patch(self, space: Space) -> int:
        return 9 * len(space.symbols) + self.context


class _Kernel(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, weights: Tensor, layout: Layout, *given: Any) -> Tensor:
        ctx.layout, ctx.arguments = layout, (weights.detach().numpy(), *given)
        with flushing_denormals():
            return torch.from_numpy(layout.scores(*ctx.arguments))

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, *slopes: Tensor) -> tuple[Tensor, None, None, None]:
        with flushing_denormals():
            gradient = ctx.layout.gradient(*ctx.arguments, slopes[0].numpy())
        return torch.from_numpy(gradient), None, None, None


class ConvBlock(Block):
    """The input is recalled on both sides of a 3 x 3 convolution: to send, and to receive."""

    def __init__(self, patch: int, hidden: int) -> None:
        super().__init__()
        self.recall = nn.Conv2d(patch, 2 * hidden, 1)
        self.spread = nn.Conv2d(hidden, hidden, 3, padding=1, bias=False)
        self.mix = nn.Conv2d(hidden, hidden, 1)

    def forward(self, scene: Tensor, state: Tensor, noise: float) -> Tensor:
        return self._step(state, *self._recalled(scene))

    @torch.no_grad()
    def repeat(self, scene: Tensor, state: Tensor, times: int) -> Tensor:
        recalled = self._recalled(scene)
        for _ in range(times):
            state, before = self._step(state, *recalled), state
            if torch.equal(state, before):
                break
        return state

    def _recalled(self, scene: Tensor) -> list[Tensor]:
        halves = self.recall(scene).chunk(2, dim=1)
        return [half.contiguous(memory_format=torch.channels_last) for half in halves]

    def _step(self, state: Tensor, sending: Tensor, receiving: Tensor) -> Tensor:
        change = self.mix((self.spread((state + sending).relu_()) + receiving).relu_())
        # Normalised, so that hundreds of blocks cannot overflow.
        summed = (state + change).movedim(1, -1)
        return nn.functional.layer_norm(summed, summed.shape[-1:]).movedim(-1, 1)


class ConvHead(nn.Module):
    def __init__(self, patch: int, hidden: int, width: int) -> None:
        super().__init__()
        self.mix = nn.Conv2d(patch + hidden, hidden, 1)
        self.spread = nn.ConvTranspose2d(hidden, width, 3, stride=2)

    def forward(self, scene: Tensor, state: Tensor) -> Tensor:
        scores: Tensor = self.spread(self.mix(torch.cat([scene, state], dim=1)).relu())
        return scores.movedim(1, -1)
