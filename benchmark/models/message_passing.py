"""Blocks that pass one bit each way through every doorway between two cells.

A doorway is open unless it, or a cell beside it, holds the first symbol. The state is
(n, rows, columns, 4): the bit that each cell sends north, west, south and east.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, cast

import torch
from torch import Tensor, nn

from peanobench.core.data import Space
from peanobench.models.blocks import Block, Repeats, one_hot
from peanobench.models.message_tables import Wiring
from peanobench.models.readout import readout_for

# For each direction, the shift and the axis that carry a bit to the cell it is sent to.
DIRECTIONS = (-1, 1), (-1, 2), (1, 1), (1, 2)
SOUTH, EAST = 2, 3


class Lattice(NamedTuple):
    symbols: Tensor
    doorways: Tensor
    context: Tensor | None


@dataclass(frozen=True)
class MessagePassing:
    """`persistence` times a bit is added to its next logit, so that by default it stays on."""

    hidden: int
    noise: float
    persistence: float
    context: int = 0
    features = 1

    def features_of(self, state: Tensor) -> Tensor:
        return _total(state)

    def start(self, space: Space, inputs: Tensor, context: Tensor | None) -> tuple[Lattice, Tensor]:
        doorways = torch.stack(_sides(inputs), dim=-1)
        scene = Lattice(inputs[:, 1::2, 1::2].clamp(min=0), doorways, context)
        return scene, torch.zeros(doorways.shape, device=inputs.device)

    def looked_up(
        self, inputs: Tensor, context: Tensor | None, blocks: Repeats, head: nn.Module | None
    ) -> Tensor | None:
        wiring = Wiring.of(inputs[:, 1::2, 1::2].clamp(min=0), _sides(inputs), context)
        if wiring is None:
            return None
        for block, times in blocks:
            wiring.repeat(cast(MessageBlock, block).logits, times)
        if head is None:
            return torch.from_numpy(wiring.totals()).float()[..., None]
        return wiring.scores(cast(MessageHead, head).outputs)

    def block(self, space: Space) -> Block:
        return MessageBlock(space, self)

    def head(self, space: Space) -> nn.Module:
        return MessageHead(space, self)


class MessageBlock(Block):
    """One small network for every doorway, whatever its direction."""

    def __init__(self, space: Space, settings: MessagePassing) -> None:
        super().__init__()
        self.space, self.settings = space, settings
        self.layers = _perceptron(len(space.symbols) + 3 + settings.context, settings.hidden, 1)

    def forward(self, scene: Lattice, state: Tensor, noise: float) -> Tensor:
        scale = noise * self.settings.noise
        return self._send(scene, state, lambda x: (x + torch.randn_like(x) * scale).sigmoid())

    @torch.no_grad()
    def repeat(self, scene: Lattice, state: Tensor, times: int) -> Tensor:
        for _ in range(times):
            state, before = self._send(scene, state, lambda x: (x > 0).float()), state
            if torch.equal(state, before):
                break
        return state

    def _send(self, scene: Lattice, state: Tensor, to_bits: Callable[[Tensor], Tensor]) -> Tensor:
        received = _received(state)
        total = received.sum(dim=-1, keepdim=True).expand_as(state)
        places = scene.doorways.flatten().nonzero()[:, 0]
        seen = torch.stack([state, received, total], dim=-1).view(-1, 3).index_select(0, places)
        if scene.context is not None:
            seen = torch.cat([seen, scene.context.flatten(0, 2)[places // 4]], dim=1)
        sent = to_bits(self.logits(scene.symbols.flatten()[places // 4], seen))
        return state.new_zeros(state.numel()).index_copy(0, places, sent).view_as(state)

    def logits(self, symbols: Tensor, seen: Tensor) -> Tensor:
        """`seen` has the bit sent, the bit received, the cell's sum received, and its context."""
        learned: Tensor = self.layers(torch.cat([one_hot(self.space, symbols), seen], dim=1))
        return learned[:, 0] + self.settings.persistence * (seen[:, 0] - 0.5)


class MessageHead(nn.Module):
    """A cell is scored from its symbol and the sum of the bits that it receives.

    It also gives a share of the scores of each open doorway beside it. Walls get the first label.
    """

    def __init__(self, space: Space, settings: MessagePassing) -> None:
        super().__init__()
        self.space = space
        inputs = len(space.symbols) + 1 + settings.context
        self.layers = _perceptron(inputs, settings.hidden, 2 * readout_for(space).width)

    def forward(self, scene: Lattice, state: Tensor) -> Tensor:
        seen = _total(state)
        if scene.context is not None:
            seen = torch.cat([seen, scene.context], dim=-1)
        own, shares = self.outputs(scene.symbols, seen).chunk(2, dim=-1)
        n, rows, columns, width = own.shape
        scores: Tensor = own.new_zeros(n, 2 * rows + 1, 2 * columns + 1, width)
        scores[:, 1::2, 1::2] = own
        scores[:, 2::2, 1::2] = (shares + shares.roll(-1, 1)) * scene.doorways[..., SOUTH, None]
        scores[:, 1::2, 2::2] = (shares + shares.roll(-1, 2)) * scene.doorways[..., EAST, None]
        return scores

    def outputs(self, symbols: Tensor, seen: Tensor) -> Tensor:
        """`seen` has the cell's sum received, and its context."""
        outputs: Tensor = self.layers(torch.cat([one_hot(self.space, symbols), seen], dim=-1))
        return outputs


def _sides(inputs: Tensor) -> list[Tensor]:
    """For each direction, which cells have an open doorway that way.

    Nothing leaves the grid, so a roll never carries a bit round its edge.
    """
    is_open, pad = inputs > 0, nn.functional.pad
    cells = is_open[:, 1::2, 1::2].contiguous()
    down = cells[:, :-1] & cells[:, 1:] & is_open[:, 2:-1:2, 1::2].contiguous()
    right = cells[..., :-1] & cells[..., 1:] & is_open[:, 1::2, 2:-1:2].contiguous()
    return [
        pad(down, (0, 0, 1, 0)),
        pad(right, (1, 0)),
        pad(down, (0, 0, 0, 1)),
        pad(right, (0, 1)),
    ]


def _perceptron(inputs: int, hidden: int, outputs: int) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, hidden), nn.ReLU(), nn.Linear(hidden, outputs))


def _received(sent: Tensor) -> Tensor:
    """What each cell gets back through each of its doorways."""
    arrived = [bit.roll(*move) for bit, move in zip(sent.unbind(-1), DIRECTIONS, strict=True)]
    return torch.stack([*arrived[2:], *arrived[:2]], dim=-1)


def _total(sent: Tensor) -> Tensor:
    return _received(sent).sum(dim=-1, keepdim=True)
