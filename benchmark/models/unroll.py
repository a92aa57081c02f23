"""Running a cell through time as one node of the graph. That saves a node for each operation."""

from typing import Any

import torch
from torch import Tensor

from peanobench.models.cells import Step


def unroll(step: Step, fused: Tensor, inputs: Tensor, keep: int) -> Tensor:
    """The last `keep` hidden states. Like `inputs`, they are (time, replicas, units, batch)."""
    hiddens: Tensor = _Unroll.apply(step, fused, inputs, keep)  # type: ignore[no-untyped-call]
    return hiddens


class _Unroll(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, step: Step, fused: Tensor, inputs: Tensor, keep: int) -> Tensor:
        time, replicas, tokens, batch = inputs.shape
        units = fused.shape[2] - tokens
        # What each step multiplies: the hidden state before it, above its token.
        feeds = fused.new_empty(time + 1, replicas, units + tokens, batch)
        feeds[:-1, :, units:] = inputs
        hiddens = feeds[:, :, :units]
        memory = hiddens[0].zero_()
        ctx.steps, ctx.loop = [], fused[:, :, :units].mT.contiguous()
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
            d_hidden = torch.bmm(ctx.loop, d_product)
        return None, d_transposed.mT, None, None
