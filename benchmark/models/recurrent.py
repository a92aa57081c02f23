"""One recurrent layer and a linear readout.

A start token comes before the symbols, so that the empty word has an output too.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from peanobench.core.data import PAD, Space
from peanobench.models.cells import CELLS

# Long words are read this many symbols at a time, to bound the memory of hidden states.
WINDOW = 128


@dataclass(frozen=True)
class Recurrent:
    cell: str
    hidden: int

    def build(self, space: Space) -> nn.Module:
        return RecurrentNetwork(space, self.cell, self.hidden)

    def stacked(self, space: Space, weights: Mapping[str, Tensor], inputs: Tensor) -> Tensor:
        replicas, _, batch = inputs.shape
        tokens = _tokens(space, inputs)
        alphabet = torch.arange(len(space.symbols) + 1)[:, None]
        one_hot = (tokens.view(replicas, 1, -1) == alphabet).float()
        drives = torch.baddbmm(
            weights["layer.bias_ih_l0"][..., None], weights["layer.weight_ih_l0"], one_hot
        )
        loop, loop_bias = weights["layer.weight_hh_l0"], weights["layer.bias_hh_l0"][..., None]
        loop_bias = loop_bias.expand(-1, -1, batch)
        step = CELLS[self.cell].step
        rest = drives.new_zeros(replicas, self.hidden, batch)
        carry, history = (rest, rest), []
        for drive in drives.unflatten(2, (-1, batch)).unbind(2):
            carry = step(drive, torch.baddbmm(loop_bias, loop, carry[0]), carry)
            history.append(carry[0])
        logits: Tensor = torch.baddbmm(
            weights["readout.bias"][..., None], weights["readout.weight"], torch.cat(history, dim=2)
        ).unflatten(2, (-1, batch))
        if space.form != "word":
            return logits
        lengths = (inputs != PAD).sum(dim=1)
        return logits.take_along_dim(lengths[:, None, None], dim=2).squeeze(2)


class RecurrentNetwork(nn.Module):
    def __init__(self, space: Space, cell: str, hidden: int) -> None:
        super().__init__()
        self.space = space
        self.layer = CELLS[cell].layer(len(space.symbols) + 1, hidden, batch_first=True)
        self.readout = nn.Linear(hidden, len(space.labels))

    def forward(self, inputs: Tensor) -> Tensor:
        carry, parts = None, []
        for tokens in _tokens(self.space, inputs).split(WINDOW, dim=1):
            one_hot = nn.functional.one_hot(tokens, self.layer.input_size).float()
            hidden, carry = self.layer(one_hot, carry)
            parts.append(self.readout(hidden))
        logits = torch.cat(parts, dim=1)
        if self.space.form != "word":
            return logits
        return logits[torch.arange(len(inputs)), (inputs != PAD).sum(dim=1)]


def _tokens(space: Space, inputs: Tensor) -> Tensor:
    """The start token, then the inputs along axis 1. Nothing read after a word's end is scored."""
    start = len(space.symbols)
    first = inputs.new_full((len(inputs), 1, *inputs.shape[2:]), start)
    return torch.cat([first, inputs.masked_fill(inputs == PAD, start)], dim=1)
