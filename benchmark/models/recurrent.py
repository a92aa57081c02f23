"""One recurrent layer and a linear readout."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import torch
from torch import Tensor, nn

from peanobench.core.data import PAD, Floats, Space
from peanobench.kernel.recurrent import running
from peanobench.kernel.recurrent.layout import Layout, layout_of
from peanobench.models.cells import CELLS
from peanobench.models.denormals import flushing_denormals
from peanobench.models.readout import readout_for
from peanobench.models.tokens import vectors, where_scored, with_start
from peanobench.models.unroll import unroll

# Long words are read this many symbols at a time, to bound the memory of hidden states.
WINDOW = 128


@dataclass(frozen=True)
class Recurrent:
    cell: str
    hidden: int
    context: int = 0
    by_kernel: bool = False

    @property
    def features(self) -> int:
        return self.hidden

    def build(self, space: Space) -> nn.Module:
        return (KernelNetwork if self.by_kernel else RecurrentNetwork)(space, self)

    def layout(self, space: Space) -> Layout:
        return layout_of(space, self.cell, self.hidden, self.context)

    def compiled(self) -> Self:
        return replace(self, by_kernel=True)

    def stacked(
        self, space: Space, weights: Mapping[str, Tensor], inputs: Tensor, context: Tensor | None
    ) -> Tensor:
        cell, tokens = CELLS[self.cell], with_start(space, inputs)
        loop_bias, bias = (
            self._on_tokens(space, weights[f"layer.bias_{part}_l0"]) for part in ("hh", "ih")
        )
        fused = cell.fuse(
            weights["layer.weight_hh_l0"], loop_bias, weights["layer.weight_ih_l0"] + bias
        )
        feeds = _feeds(space, tokens, context)
        if space.form == "word":
            (hidden,) = unroll(cell.step, fused, feeds, keep=1)
        else:
            hidden = unroll(cell.step, fused, feeds, keep=tokens.shape[1]).movedim(0, 2)
        logits = torch.baddbmm(
            weights["readout.bias"][..., None], weights["readout.weight"], hidden.flatten(2)
        )
        return logits.view(*logits.shape[:2], *hidden.shape[2:])

    def _on_tokens(self, space: Space, bias: Tensor) -> Tensor:
        """`bias` as a column for each token, and none for the context."""
        if not self.context:
            return bias[..., None]
        columns = bias[..., None].expand(-1, -1, len(space.symbols) + 1)
        return nn.functional.pad(columns, (0, self.context))


# A target for each cell, so that no override can make a model differ from its name.
rnn, gru, lstm = (partial(Recurrent, cell) for cell in ("rnn", "gru", "lstm"))


class RecurrentNetwork(nn.Module):
    def __init__(self, space: Space, model: Recurrent) -> None:
        super().__init__()
        self.space, self.model = space, model
        width = len(space.symbols) + 1 + model.context
        self.layer = CELLS[model.cell].layer(width, model.hidden, batch_first=True)
        self.readout = nn.Linear(model.hidden, readout_for(space).width)

    def forward(self, inputs: Tensor, context: Tensor | None = None) -> Tensor:
        scores = [self.readout(hidden) for hidden in self._windows(inputs, context)]
        return where_scored(self.space, inputs, torch.cat(scores, dim=1))

    def features(self, inputs: Tensor, context: Tensor | None = None) -> Tensor:
        return torch.cat(list(self._windows(inputs, context)), dim=1)

    def _windows(self, inputs: Tensor, context: Tensor | None) -> Iterator[Tensor]:
        carry = None
        for window in vectors(self.space, inputs, context).split(WINDOW, dim=1):
            hidden, carry = self.layer(window, carry)
            yield hidden


class KernelNetwork(RecurrentNetwork):
    """Where no gradient is wanted, the kernel answers. It keeps few states, so can take many."""

    examples_at_once = 10_000

    def forward(self, inputs: Tensor, context: Tensor | None = None) -> Tensor:
        if torch.is_grad_enabled():
            return super().forward(inputs, context)
        return self._run(running.scores, inputs, context)

    def features(self, inputs: Tensor, context: Tensor | None = None) -> Tensor:
        if torch.is_grad_enabled():
            return super().features(inputs, context)
        return self._run(running.hidden_units, inputs, context)

    def _run(self, run: Callable[..., Floats], inputs: Tensor, context: Tensor | None) -> Tensor:
        state = {name: each.detach().numpy() for name, each in self.named_parameters()}
        given = inputs.numpy(), None if context is None else context.numpy()
        with flushing_denormals():
            return torch.from_numpy(run(self.model.layout(self.space), state, *given))


def _feeds(space: Space, tokens: Tensor, context: Tensor | None) -> Tensor:
    """From tokens (replicas, time, batch) to what the cell reads: (time, replicas, width, batch).

    Padding is no token at all. Whole words are padded in front, so that all end at the last step;
    until its first token, a cell stays at rest.
    """
    time = torch.arange(tokens.shape[1], device=tokens.device)[:, None]
    if space.form == "word":
        time = ((tokens != PAD).sum(dim=1, keepdim=True) + time) % tokens.shape[1]
        tokens = tokens.gather(1, time)
    alphabet = torch.arange(len(space.symbols) + 1, dtype=tokens.dtype, device=tokens.device)[
        :, None
    ]
    feeds = tokens[:, :, None] == alphabet
    if context is not None:
        if context.ndim == 3:
            context = context[:, None]
        elif space.form == "word":
            context = context.gather(1, time[:, :, None].expand_as(context))
        feeds = torch.cat([feeds, context * (tokens != PAD)[:, :, None]], dim=2)
    return feeds.transpose(0, 1)
