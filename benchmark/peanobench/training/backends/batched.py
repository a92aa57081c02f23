"""The backend that trains many standard recurrent networks in one pass of torch.

It is the path for a GPU, and the kernel's reference. Tensors are (replicas, units, batch), with the
gates in torch's order, and backpropagation through time is written out.

A replica must come out bit-identical whatever shares its batch. Torch rounds differently in the
scalar tail of a vectorised loop, and takes another path for a product of one matrix. So each
replica's weights and examples are padded to whole vectors, and a lone replica is computed twice.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from peanobench.config.schema import TrainConfig
from peanobench.data import PAD, Ints, Space
from peanobench.models.sequence import plain_cell, with_start
from peanobench.training.backends.base import (
    LANES,
    ChunkResult,
    TorchBackend,
    as_parameters,
    chunk_result,
)
from peanobench.training.optimizers import learning_rates
from peanobench.training.replica import Replica


class BatchedBackend(TorchBackend):
    """For replicas whose weights and data have the same shapes."""

    def __init__(self, replicas: Sequence[Replica], config: TrainConfig) -> None:
        super().__init__(replicas, config)
        self.cell = CELLS[str(plain_cell(replicas[0].module))]

    def forward(self, rows: Tensor, inputs: Tensor, conditioning: Tensor | None) -> Tensor:
        weights = as_parameters(self.weights.index_select(0, rows), self.shapes)
        return batched_logits(self.cell, self.space, weights, inputs, conditioning)

    def update(self, active: Mapping[int, Replica], done: int, updates: int) -> list[ChunkResult]:
        replicas, times = list(active.values()), 2 if len(active) == 1 else 1
        drawn = [each.draw(updates, self.config.batch_size) for each in replicas] * times
        rows = torch.tensor(list(active) * times, device=self.weights.device)
        inputs = self._by_update([each.inputs for each in drawn], PAD)
        targets = self._by_update([each.targets for each in drawn], PAD)
        given = [each.conditioning for each in drawn if each.conditioning is not None]
        conditionings = self._by_update(given, 0) if given else [None] * len(inputs)
        levels = np.stack([each.levels for each in drawn], axis=1)
        shares = self.shares((targets != PAD).view(*targets.shape[:2], -1, targets.shape[-1]), 2)
        rates = learning_rates(self.config, self.config.max_steps, done, updates)
        batches = zip(inputs, conditionings, targets, shares, levels, rates, strict=True)
        losses = torch.stack([self._step(replicas, rows, *batch) for batch in batches])
        return [
            chunk_result(losses[:, place], shares[:, place], self.weights[row])
            for place, row in enumerate(active)
        ]

    def _by_update(self, batches: Sequence[NDArray[Any]], padding: int) -> Tensor:
        """Join each replica's (updates, batch, ...) as (updates, replicas, ..., padded batch)."""
        stacked = torch.from_numpy(np.stack(batches, axis=1)).movedim(2, -1)
        padded = nn.functional.pad(stacked, (0, -stacked.shape[-1] % LANES), value=padding)
        return padded.contiguous().to(self.weights.device)

    def _step(
        self,
        replicas: Sequence[Replica],
        rows: Tensor,
        inputs: Tensor,
        conditioning: Tensor | None,
        targets: Tensor,
        shares: Tensor,
        levels: Ints,
        learning_rate: float,
    ) -> Tensor:
        """Make one update. Returns the losses as (replica, position, example)."""
        losses = self.readout.losses(self(rows, inputs, conditioning), targets).reshape_as(shares)
        # A sum over replicas, so that each gets the gradient that it would have alone.
        total = self._weighted(replicas, (losses * shares)[: len(replicas)], levels).sum()
        self.descend(torch.autograd.grad(total, self.weights)[0], learning_rate)
        return losses.detach()

    def _weighted(self, replicas: Sequence[Replica], terms: Tensor, levels: Ints) -> Tensor:
        if all(replica.objective is None for replica in replicas):
            return terms
        size, values = self.config.batch_size, terms.detach().cpu().numpy()
        weights = np.ones((len(terms), 1, terms.shape[2]), dtype=np.float32)
        for place, replica in enumerate(replicas):
            if replica.objective is not None:
                losses = size * values[place, :, :size].sum(axis=0, dtype=float)
                weights[place, 0, :size] = replica.objective(losses, levels[place])
        return terms * torch.from_numpy(weights).to(terms.device)


def batched_logits(
    cell: "Cell",
    space: Space,
    weights: Mapping[str, Tensor],
    inputs: Tensor,
    conditioning: Tensor | None,
) -> Tensor:
    """Run many networks at once: from inputs (replicas, T, n) to logits (replicas, labels, ..., n).

    `weights` has a network's parameters, each with a first axis of replicas.
    """
    tokens, input_weight = with_start(space, inputs), weights["layer.weight_ih_l0"]
    recurrent_bias, bias = (
        _on_tokens(space, weights[f"layer.bias_{part}_l0"], input_weight.shape[2])
        for part in ("hh", "ih")
    )
    fused = cell.fuse(weights["layer.weight_hh_l0"], recurrent_bias, input_weight + bias)
    keep = 1 if space.form == "word" else tokens.shape[1]
    states = _Unroll.apply(cell.step, fused, _feeds(space, tokens, conditioning), keep)  # type: ignore[no-untyped-call]
    hidden = states[0] if space.form == "word" else states.movedim(0, 2)
    logits = torch.baddbmm(
        weights["readout.bias"][..., None], weights["readout.weight"], hidden.flatten(2)
    )
    return logits.view(*logits.shape[:2], *hidden.shape[2:])


def _on_tokens(space: Space, bias: Tensor, inputs: int) -> Tensor:
    """Repeat `bias` in a column for each token, with zeros for the conditioning."""
    if inputs == (tokens := len(space.symbols) + 1):
        return bias[..., None]
    return nn.functional.pad(bias[..., None].expand(-1, -1, tokens), (0, inputs - tokens))


def _feeds(space: Space, tokens: Tensor, conditioning: Tensor | None) -> Tensor:
    """From tokens (replicas, time, batch) to what the cell reads: (time, replicas, width, batch).

    Padding is no token at all. Whole words are padded in front, so that all end at the last step;
    until its first token, a cell stays at rest.
    """
    time = torch.arange(tokens.shape[1], device=tokens.device)[:, None]
    if space.form == "word":
        time = ((tokens != PAD).sum(dim=1, keepdim=True) + time) % tokens.shape[1]
        tokens = tokens.gather(1, time)
    alphabet = torch.arange(len(space.symbols) + 1, dtype=tokens.dtype, device=tokens.device)
    feeds = tokens[:, :, None] == alphabet[:, None]
    if conditioning is not None:
        if conditioning.ndim == 3:
            conditioning = conditioning[:, None]
        elif space.form == "word":
            conditioning = conditioning.gather(1, time[:, :, None].expand_as(conditioning))
        feeds = torch.cat([feeds, conditioning * (tokens != PAD)[:, :, None]], dim=2)
    return feeds.transpose(0, 1)


Backward = Callable[[Tensor, Tensor], tuple[Tensor, Tensor]]
"""From the gradients of a step's hidden state and memory to those of its product and old memory."""

Step = Callable[[Tensor, Tensor], tuple[Tensor, Tensor, Backward]]
"""From the product and the old memory to the hidden state, the memory, and the way back.

Memory is what passes between steps outside the product: the LSTM's cell, the GRU's own state.
"""

MINUS_ONE = torch.tensor(-1.0)

# Each takes a gradient and the function's output.
through_tanh = torch.ops.aten.tanh_backward.default
through_sigmoid = torch.ops.aten.sigmoid_backward.default


class Cell(NamedTuple):
    """How to join a layer's weights in one matrix, and one step from the product with that."""

    fuse: Callable[[Tensor, Tensor, Tensor], Tensor]
    step: Step


def _fuse(recurrent: Tensor, recurrent_bias: Tensor, from_input: Tensor) -> Tensor:
    """`from_input` has a column for each token. The biases go there, so padding gets none."""
    return torch.cat([recurrent, from_input + recurrent_bias], dim=2)


def _fuse_gru(recurrent: Tensor, recurrent_bias: Tensor, from_input: Tensor) -> Tensor:
    """The reset gate scales only the recurrent share of the new state, so the input's is apart."""
    hidden = recurrent.shape[2]
    gates, new = from_input.split(2 * hidden, dim=1)
    fused = _fuse(recurrent, recurrent_bias, nn.functional.pad(gates, (0, 0, 0, hidden)))
    return torch.cat([fused, nn.functional.pad(new, (hidden, 0))], dim=1)


def _rnn(product: Tensor, unused: Tensor) -> tuple[Tensor, Tensor, Backward]:
    hidden = _tanh(product)
    return hidden, unused, lambda d_hidden, d_unused: (through_tanh(d_hidden, hidden), d_unused)


def _gru(product: Tensor, old: Tensor) -> tuple[Tensor, Tensor, Backward]:
    reset, update, from_state, from_input = product.chunk(4, dim=1)
    reset, update = reset.sigmoid(), update.sigmoid()
    new = _tanh(from_input.addcmul(reset, from_state))
    change = old - new
    hidden = new.addcmul(update, change)

    def backward(d_hidden: Tensor, d_memory: Tensor) -> tuple[Tensor, Tensor]:
        d_hidden = d_hidden + d_memory
        d_old = d_hidden * update
        d_from_input = through_tanh(d_hidden - d_old, new)
        d_reset = through_sigmoid(d_from_input * from_state, reset)
        d_update = through_sigmoid(d_hidden * change, update)
        return torch.cat([d_reset, d_update, d_from_input * reset, d_from_input], dim=1), d_old

    return hidden, hidden, backward


def _lstm(product: Tensor, old: Tensor) -> tuple[Tensor, Tensor, Backward]:
    input_gate, forget_gate, new, output_gate = product.chunk(4, dim=1)
    input_gate, forget_gate = input_gate.sigmoid(), forget_gate.sigmoid()
    new, output_gate = _tanh(new), output_gate.sigmoid()
    memory = (forget_gate * old).addcmul_(input_gate, new)
    squashed = _tanh(memory)

    def backward(d_hidden: Tensor, d_memory: Tensor) -> tuple[Tensor, Tensor]:
        d_memory = d_memory + through_tanh(d_hidden * output_gate, squashed)
        d_gates = [
            through_sigmoid(d_memory * new, input_gate),
            through_sigmoid(d_memory * old, forget_gate),
            through_tanh(d_memory * input_gate, new),
            through_sigmoid(d_hidden * squashed, output_gate),
        ]
        return torch.cat(d_gates, dim=1), d_memory * forget_gate

    return output_gate * squashed, memory, backward


def _tanh(x: Tensor) -> Tensor:
    """On some processors torch's own tanh takes five times as long as its sigmoid."""
    doubled = x + x
    return torch.add(MINUS_ONE, doubled.sigmoid_(), alpha=2, out=doubled)


CELLS = {
    "rnn": Cell(_fuse, _rnn),
    "gru": Cell(_fuse_gru, _gru),
    "lstm": Cell(_fuse, _lstm),
}


class _Unroll(torch.autograd.Function):
    """Runs a cell through time as one node of autograd's graph, and gives the last `keep` states.

    They are (time, replicas, units, batch), like the inputs.
    """

    @staticmethod
    def forward(ctx: Any, step: Step, fused: Tensor, inputs: Tensor, keep: int) -> Tensor:
        time, replicas, tokens, batch = inputs.shape
        units = fused.shape[2] - tokens
        # What each step multiplies: the hidden state before it, above its token.
        feeds = fused.new_empty(time + 1, replicas, units + tokens, batch)
        feeds[:-1, :, units:] = inputs
        hiddens = feeds[:, :, :units]
        memory = hiddens[0].zero_()
        ctx.steps, ctx.recurrent = [], fused[:, :, :units].mT.contiguous()
        for feed, slot in zip(feeds[:-1], hiddens[1:], strict=True):
            hidden, memory, backward = step(torch.bmm(fused, feed), memory)
            slot.copy_(hidden)
            ctx.steps.append((feed, backward))
        ctx.transposed_shape = fused.mT.shape
        return hiddens[-keep:].clone()

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[None, Tensor, None, None]:
        d_kept = list(gradients[0].contiguous())
        d_hidden = d_memory = torch.zeros_like(d_kept[0])
        d_transposed = d_hidden.new_zeros(ctx.transposed_shape)
        for feed, backward in reversed(ctx.steps):
            if d_kept:
                d_hidden = d_hidden + d_kept.pop()
            d_product, d_memory = backward(d_hidden, d_memory)
            d_transposed.baddbmm_(feed, d_product.mT)
            d_hidden = torch.bmm(ctx.recurrent, d_product)
        return None, d_transposed.mT, None, None
