"""Stacks of blocks in the kernel: their updates, and the answers of convolutional ones."""

from functools import lru_cache, partial
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.autograd.function import once_differentiable
from torch.nn.utils import parameters_to_vector, vector_to_parameters

from peanobench.data import Floats
from peanobench.method import QuadraticPenalty
from peanobench.models.blocks import BlockStack, as_cells, cropped
from peanobench.models.readout import readout_for
from peanobench.training.backends.base import flushing_denormals
from peanobench.training.backends.kernel import grid_ops
from peanobench.training.backends.kernel.conv import ConvLayout
from peanobench.training.backends.kernel.grids import GridLayout, GridWorkspace
from peanobench.training.backends.kernel.matrices import panel_count, zeros
from peanobench.training.backends.kernel.messages import MessageLayout
from peanobench.training.backends.kernel.optimiser import (
    CENTER,
    EXP_AVG_SQ,
    IMPORTANCE,
    new_optimiser,
)
from peanobench.training.backends.kernel.tables import CompiledTables
from peanobench.training.backends.kernel.vectors import LANES
from peanobench.training.data import Drawn
from peanobench.training.objective import RunningObjective

conv_layout = lru_cache(maxsize=16)(ConvLayout)
message_layout = lru_cache(maxsize=16)(MessageLayout)


class MessageStack(BlockStack):
    """A stack of `MessagePassing`'s blocks. Wherever a gradient is wanted, it computes in torch."""

    def __init__(self, model: Any, *parts: Any) -> None:
        super().__init__(model, *parts)
        model._tables = CompiledTables

    @property
    def kernel_layout(self) -> GridLayout:
        model: Any = self.model
        return message_layout(model.noise, model.persistence, *_sizes(self))


class ConvStack(BlockStack):
    """A stack of `Conv`'s blocks, whose logits and their gradient the kernel computes."""

    @property
    def kernel_layout(self) -> ConvLayout:
        return conv_layout(*_sizes(self))

    def forward(self, inputs: Tensor, conditioning: Tensor | None = None) -> Tensor:
        grids, extra = as_cells(inputs, conditioning)
        weights = torch.cat([each.flatten() for each in self.parameters()])
        given = grids.numpy(), None if extra is None else extra.numpy()
        logits: Tensor = _Convolve.apply(weights, self.kernel_layout, *given)  # type: ignore[no-untyped-call]
        return cropped(logits.movedim(1, -1), inputs)

    def training_logits(self, inputs: Tensor, conditioning: Tensor | None, noise: float) -> Tensor:
        return self.forward(inputs, conditioning)


def _sizes(stack: BlockStack) -> tuple[int, ...]:
    model, symbols, labels = stack.model, len(stack.space.symbols), readout_for(stack.space).width
    return symbols, labels, model.hidden, model.inputs - symbols, len(stack.blocks)


class _Convolve(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, weights: Tensor, layout: ConvLayout, *given: Any) -> Tensor:
        ctx.layout, ctx.arguments = layout, (weights.detach().numpy(), *given)
        with flushing_denormals():
            return torch.from_numpy(layout.logits(*ctx.arguments))

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, *grads: Tensor) -> tuple[Tensor, None, None, None]:
        with flushing_denormals():
            gradient = ctx.layout.gradient(*ctx.arguments, grads[0].numpy())
        return torch.from_numpy(gradient), None, None, None


class StackUpdates(nn.Module):
    """Makes a stack's updates. Its parameters become views of one buffer, blocks and then head.

    The optimiser's moments are in this module's `state_dict`, for a checkpoint to hold.
    """

    def __init__(
        self, stack: MessageStack | ConvStack, penalty: QuadraticPenalty | None, *settings: Any
    ) -> None:
        """`settings` are the learning rate, the weight decay, the norm and the optimiser's name."""
        super().__init__()
        self._layout: GridLayout = stack.kernel_layout
        self._ordinal = stack.space.labels is None
        self._workspace: GridWorkspace | None = None
        in_blocks = sum(each.numel() for each in stack.blocks.parameters())
        # The head starts at a whole vector, so that it can be updated alone.
        self._head = panel_count(in_blocks)
        first = self._head * LANES - in_blocks
        self._own = slice(first, first + len(self._layout.indices))
        self._weights, self._gradient = (zeros(1, panel_count(self._own.stop)) for _ in range(2))
        self._optimiser = new_optimiser(self._weights.shape[1], *settings)
        self.register_buffer("moments", torch.from_numpy(self._optimiser.state[: EXP_AVG_SQ + 1]))
        named, flat = dict(stack.named_parameters()), torch.from_numpy(self._part(self._weights))
        flat.copy_(parameters_to_vector(named.values()).detach())
        vector_to_parameters(flat, named.values())
        if penalty is not None:
            for panel, given in (CENTER, penalty.center), (IMPORTANCE, penalty.importance):
                # A stack that has grown has weights with no penalty.
                parts = [given.get(name, np.zeros(each.shape)) for name, each in named.items()]
                self._part(self._optimiser.state[panel])[:] = np.concatenate(parts, axis=None)

    def backward(self, drawn: Drawn, noise: float, objective: RunningObjective | None) -> float:
        """Compute the gradient of a batch's loss, and return that loss."""
        extra = None if drawn.conditioning is None else torch.from_numpy(drawn.conditioning)
        grids, extra = as_cells(torch.from_numpy(drawn.inputs), extra)
        targets = as_cells(torch.from_numpy(drawn.targets), None)[0]
        if self._workspace is None:
            self._workspace = GridWorkspace(self._layout, tuple(grids.shape), self._ordinal)
        batch = grids.numpy(), targets.numpy(), None if extra is None else extra.numpy()
        example_weights = None if objective is None else partial(objective, levels=drawn.levels)
        with flushing_denormals():
            loss, self._part(self._gradient)[:] = self._workspace.gradient(
                self._part(self._weights), *batch, noise, example_weights
            )
        return loss

    def step(self, block_step: int, head_step: int, rate: float) -> None:
        """Each part counts its own steps from 1. While `block_step` is 0, the head learns alone."""
        if head_step == 1:
            self.get_buffer("moments").zero_()
        buffers = self._weights, self._gradient, self._optimiser
        with flushing_denormals():
            grid_ops.step(*buffers, self._head, block_step, head_step, rate)

    def _part(self, buffer: Floats) -> Floats:
        return buffer.reshape(-1)[self._own]
