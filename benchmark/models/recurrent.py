"""One recurrent layer and a linear readout.

A start token comes before the symbols, so that the empty word has an output too.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial

import torch
from torch import Tensor, nn

from peanobench.core.data import PAD, Space
from peanobench.models.cells import CELLS
from peanobench.models.readout import readout_for
from peanobench.models.unroll import unroll

# Long words are read this many symbols at a time, to bound the memory of hidden states.
WINDOW = 128


@dataclass(frozen=True)
class Recurrent:
    cell: str
    hidden: int

    def build(self, space: Space) -> nn.Module:
        return RecurrentNetwork(space, self.cell, self.hidden)

    def stacked(self, space: Space, weights: Mapping[str, Tensor], inputs: Tensor) -> Tensor:
        cell, tokens = CELLS[self.cell], _tokens(space, inputs)
        fused = cell.fuse(
            weights["layer.weight_hh_l0"],
            weights["layer.bias_hh_l0"][..., None],
            weights["layer.weight_ih_l0"] + weights["layer.bias_ih_l0"][..., None],
        )
        if space.form == "word":
            (hidden,) = unroll(cell.step, fused, _one_hots(space, _padded_in_front(tokens)), keep=1)
        else:
            hiddens = unroll(cell.step, fused, _one_hots(space, tokens), keep=tokens.shape[1])
            hidden = hiddens.movedim(0, 2)
        logits = torch.baddbmm(
            weights["readout.bias"][..., None], weights["readout.weight"], hidden.flatten(2)
        )
        return logits.view(*logits.shape[:2], *hidden.shape[2:])


# A target for each cell, so that no override can make a model differ from its name.
rnn, gru, lstm = (partial(Recurrent, cell) for cell in ("rnn", "gru", "lstm"))


class RecurrentNetwork(nn.Module):
    def __init__(self, space: Space, cell: str, hidden: int) -> None:
        super().__init__()
        self.space = space
        self.layer = CELLS[cell].layer(len(space.symbols) + 1, hidden, batch_first=True)
        self.readout = nn.Linear(hidden, readout_for(space).width)

    def forward(self, inputs: Tensor) -> Tensor:
        carry, parts = None, []
        # Any symbol will do for padding, since nothing after a word's end is scored.
        for tokens in _tokens(self.space, inputs).clamp(min=0).split(WINDOW, dim=1):
            one_hot = nn.functional.one_hot(tokens, self.layer.input_size).float()
            hidden, carry = self.layer(one_hot, carry)
            parts.append(self.readout(hidden))
        logits = torch.cat(parts, dim=1)
        if self.space.form != "word":
            return logits
        return logits[torch.arange(len(inputs)), (inputs != PAD).sum(dim=1)]


def _tokens(space: Space, inputs: Tensor) -> Tensor:
    """The start token, and then the inputs, along axis 1."""
    start = inputs.new_full((len(inputs), 1, *inputs.shape[2:]), len(space.symbols))
    return torch.cat([start, inputs], dim=1)


def _one_hots(space: Space, tokens: Tensor) -> Tensor:
    """(replicas, time, batch) to (time, replicas, tokens, batch). Padding is no token at all."""
    alphabet = torch.arange(len(space.symbols) + 1, dtype=tokens.dtype)[:, None]
    return tokens.transpose(0, 1)[:, :, None] == alphabet


def _padded_in_front(tokens: Tensor) -> Tensor:
    """All words then end at the last step. Until its first token, a cell stays at rest."""
    lengths = (tokens != PAD).sum(dim=1, keepdim=True)
    return tokens.repeat(1, 2, 1).gather(1, lengths + torch.arange(tokens.shape[1])[:, None])
