"""One of torch's recurrent layers in the kernel, inside any module, as an autograd function.

The layer's input vectors take the place of the conditioning of a network whose tokens and readout
have weights of zero.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.autograd.function import once_differentiable

from peanobench.data import Ints, Space
from peanobench.training.backends.base import flushing_denormals
from peanobench.training.backends.kernel import recurrent_ops
from peanobench.training.backends.kernel.matrices import as_panels, as_vectors, panel_count, zeros
from peanobench.training.backends.kernel.recurrent import Layout, layout_of
from peanobench.training.backends.kernel.vectors import LANES

SPACE = Space("positions", ("0",), ("0",))
PARAMETERS = "weight_ih_l0", "weight_hh_l0", "bias_ih_l0", "bias_hh_l0"


def run_layer(layer: nn.RNNBase, cell: str, vectors: Tensor) -> tuple[Tensor, Any]:
    """Give what `layer(vectors)` gives, for (n, T, inputs)."""
    layout = layout_of(SPACE, cell, layer.hidden_size, layer.input_size)
    weights = (getattr(layer, name) for name in PARAMETERS)
    hidden, memory = _Unroll.apply(layout, vectors, *weights)  # type: ignore[no-untyped-call]
    last = hidden[None, :, -1]
    return hidden, (last, memory[None]) if cell == "lstm" else last


def _places(layout: Layout) -> list[Ints]:
    inputs, *others = (layout.indices[f"layer.{name}"] for name in PARAMETERS)
    return [inputs[:, layout.tokens :], *others]


class _Unroll(torch.autograd.Function):
    """Gives the hidden units of all steps, and the last part of the last state: an LSTM's c."""

    @staticmethod
    def forward(ctx: Any, layout: Layout, vectors: Tensor, *parameters: Tensor) -> Any:
        count, steps, _ = vectors.shape
        weights, panels = layout.views(zeros(1, layout.vectors)), layout.hidden_panels
        for places, each in zip(_places(layout), parameters, strict=True):
            weights.all.reshape(-1)[places] = each.detach().numpy()
        tokens = np.zeros((count, steps - 1), np.int32)
        examples = layout.examples(tokens, None, vectors.detach().numpy())
        batch = layout.batch(count, steps - 1, keep_states=True)
        hidden = np.empty((count, steps * panels, LANES), np.float32)
        with flushing_denormals():
            recurrent_ops.run(layout.spec, weights, batch, examples, False, hidden)
        ctx.layout, ctx.kept = layout, (weights, batch, examples)
        memory = batch.states[steps, layout.carried - panels : layout.carried, :count]
        outputs = hidden.reshape(count, steps, -1), memory.swapaxes(0, 1).reshape(count, -1).copy()
        return tuple(torch.from_numpy(each[..., : layout.hidden]) for each in outputs)

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, *given: Tensor) -> tuple[Tensor | None, ...]:
        layout, (weights, batch, examples) = ctx.layout, ctx.kept
        d_hidden, d_memory = (each.numpy() for each in given)
        (count, steps, _), inputs = d_hidden.shape, panel_count(layout.conditioning)
        grads = layout.grads(count, steps - 1)
        grads.state[-layout.hidden_panels :, :count] = as_panels(d_memory)
        room = zeros(inputs, len(weights.conditioning) * LANES), zeros(inputs, count + LANES)
        d_vectors = np.empty((count * ctx.needs_input_grad[1], steps * inputs, LANES), np.float32)
        with flushing_denormals():
            own = as_vectors(d_hidden), *room, d_vectors
            recurrent_ops.backpropagate(layout.spec, weights, batch, grads, examples, *own)
        d_vectors = d_vectors.reshape(-1, steps, inputs * LANES)[..., : layout.conditioning]
        d_weights = (torch.from_numpy(grads.weights.all.take(each)) for each in _places(layout))
        return None, torch.from_numpy(d_vectors) if len(d_vectors) else None, *d_weights
