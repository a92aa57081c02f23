"""Blocks that pass one bit each way through every doorway between two cells.

A doorway is open unless it, or a cell beside it, holds the first symbol. The state is
(n, rows, columns, 4): the bit that each cell sends north, west, south and east.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from peanobench.core.data import Space
from peanobench.models.blocks import Block, one_hot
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
        is_open = inputs > 0
        cells = is_open[:, 1::2, 1::2]
        across, along = is_open[:, ::2, 1::2].clone(), is_open[:, 1::2, ::2].clone()
        # Nothing leaves the grid, so a roll never carries a bit round its edge.
        across[:, [0, -1]] = along[:, :, [0, -1]] = False
        sides = across[:, :-1], along[:, :, :-1], across[:, 1:], along[:, :, 1:]
        exits = torch.stack(sides, dim=-1) & cells[..., None]
        doorways = exits & _received(exits)
        scene = Lattice(inputs[:, 1::2, 1::2].clamp(min=0), doorways, context)
        return scene, torch.zeros(doorways.shape, device=inputs.device)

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
        if scene.context is None and state.is_cpu:
            return self._look_up(scene, state, times)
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
        sent = to_bits(self._logits(scene.symbols.flatten()[places // 4], seen))
        return state.new_zeros(state.numel()).index_copy(0, places, sent).view_as(state)

    def _look_up(self, scene: Lattice, state: Tensor, times: int) -> Tensor:
        """In testing, bits are 0 or 1, so a cell has few cases: ask the network once for each.

        A cell's four bits are kept in one byte.
        """
        cases, case_of = _cases(len(self.space.symbols))
        table = _packed((self._logits(cases[:, 0], cases[:, 1:]) > 0)[case_of]).ravel()
        rows = scene.symbols.numpy().astype(np.uint32) << 8
        doorways, sent = _packed(scene.doorways), _packed(state > 0.5)
        for _ in range(times):
            seen = sent * np.uint8(16)
            for direction, (shift, axis) in enumerate(DIRECTIONS):
                seen |= np.roll(sent & (1 << direction), shift, axis)
            sent, before = table.take(rows + seen) & doorways, sent
            if np.array_equal(sent, before):
                break
        return BITS[torch.from_numpy(sent).long()]

    def _logits(self, symbols: Tensor, seen: Tensor) -> Tensor:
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
        seen = [one_hot(self.space, scene.symbols), _total(state)]
        if scene.context is not None:
            seen.append(scene.context)
        own, shares = self.layers(torch.cat(seen, dim=-1)).chunk(2, dim=-1)
        n, rows, columns, width = own.shape
        scores: Tensor = own.new_zeros(n, 2 * rows + 1, 2 * columns + 1, width)
        scores[:, 1::2, 1::2] = own
        scores[:, 2::2, 1::2] = (shares + shares.roll(-1, 1)) * scene.doorways[..., SOUTH, None]
        scores[:, 1::2, 2::2] = (shares + shares.roll(-1, 2)) * scene.doorways[..., EAST, None]
        return scores


BITS = ((torch.arange(16)[:, None] >> torch.arange(4)) & 1).float()
"""The four bits of each number."""


def _perceptron(inputs: int, hidden: int, outputs: int) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, hidden), nn.ReLU(), nn.Linear(hidden, outputs))


def _received(sent: Tensor) -> Tensor:
    """What each cell gets back through each of its doorways."""
    arrived = [bit.roll(*move) for bit, move in zip(sent.unbind(-1), DIRECTIONS, strict=True)]
    return torch.stack([*arrived[2:], *arrived[:2]], dim=-1)


def _total(sent: Tensor) -> Tensor:
    return _received(sent).sum(dim=-1, keepdim=True)


def _packed(bits: Tensor) -> NDArray[np.uint8]:
    north, west, south, east = np.moveaxis(bits.numpy().view(np.uint8), -1, 0)
    return np.asarray(north + 2 * west + 4 * south + 8 * east)


@cache
def _cases(symbols: int) -> tuple[Tensor, Tensor]:
    """All that a doorway can see; and which, by symbol, bits sent, bits arriving and direction."""
    sent, received = BITS[:, None], BITS.roll(2, dims=1)
    seen = torch.arange(symbols)[:, None, None, None], sent, received, received.sum(1, keepdim=True)
    stacked = torch.stack(torch.broadcast_tensors(*seen), dim=-1)
    cases, case_of = stacked.flatten(0, -2).unique(dim=0, return_inverse=True)
    return cases, case_of.view(stacked.shape[:-1])
