"""Plain convolutional blocks for grids. Unlike message passing, they are not told about walls."""

import torch
from torch import Tensor, nn

from peanobench import Space
from peanobench.models import Block, BlockModel, one_hot, readout_for


class Conv(BlockModel):
    """Residual convolutions with recall of the input, after Bansal et al. (2022).

        s' = norm(s + W relu(conv(relu(s + W x)) + W x))

    The state s has shape (n, hidden, rows, columns), x is the 3 x 3 patch of symbols round a cell,
    and each W is a linear map of its own.
    """

    def start(
        self, space: Space, grids: Tensor, conditioning: Tensor | None
    ) -> tuple[Tensor, Tensor]:
        patches = one_hot(space, grids.unfold(1, 3, 2).unfold(2, 3, 2)).flatten(3)
        if conditioning is not None:
            patches = torch.cat([patches, conditioning], dim=3)
        state = patches.new_zeros(*patches.shape[:3], self.hidden)
        # Channels stay last in memory, where convolutions are fastest.
        return patches.movedim(3, 1), state.movedim(3, 1)

    def block(self, space: Space) -> Block:
        return ConvBlock(self._patch_width(space), self.hidden)

    def head(self, space: Space) -> nn.Module:
        return ConvHead(self._patch_width(space), self.hidden, readout_for(space).width)

    def features(self, state: Tensor) -> Tensor:
        return state.movedim(1, -1)

    def _patch_width(self, space: Space) -> int:
        """A cell's own inputs, and the symbols of the eight positions round it."""
        return self.inputs + 8 * len(space.symbols)


class ConvBlock(Block):
    """The input is recalled on both sides of a 3 x 3 convolution: to send, and to receive."""

    def __init__(self, patch: int, hidden: int) -> None:
        super().__init__()
        self.recall = nn.Conv2d(patch, 2 * hidden, 1)
        self.spread = nn.Conv2d(hidden, hidden, 3, padding=1, bias=False)
        self.mix = nn.Conv2d(hidden, hidden, 1)

    def forward(self, patches: Tensor, state: Tensor, noise: float) -> Tensor:
        return self._step(state, *self._recalled(patches))

    @torch.no_grad()
    def repeat(self, patches: Tensor, state: Tensor, times: int) -> Tensor:
        recalled = self._recalled(patches)
        for _ in range(times):
            state, before = self._step(state, *recalled), state
            if torch.equal(state, before):
                break
        return state

    def _recalled(self, patches: Tensor) -> list[Tensor]:
        halves = self.recall(patches).chunk(2, dim=1)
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

    def forward(self, patches: Tensor, state: Tensor) -> Tensor:
        logits: Tensor = self.spread(self.mix(torch.cat([patches, state], dim=1)).relu())
        return logits.movedim(1, -1)
